import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readCustomFacts } from "../../shared/host/facts/custom.ts";
import { scratch } from "../support/files.ts";
import { until } from "../support/until.ts";

async function read(files, { timeoutMs = 30_000, modes = {} } = {}) {
  const directory = scratch(files);
  for (const [name, text] of Object.entries(files)) {
    chmodSync(join(directory, name), modes[name] ?? (String(text).startsWith("#!") ? 0o755 : 0o644));
  }
  const warnings = [];
  const onWarning = (message) => warnings.push(message);
  const found = await readCustomFacts({ directory, reserved: new Set(["os"]), timeoutMs, onWarning });
  return { ...found, warnings, directory };
}

test("JSON, YAML and programs are merged in the order of their names", async () => {
  expect(
    await read({
      "10-site.json": '{"rack": "a1", "site": "oslo", "classes": ["edge"]}',
      "20-rack.yaml": "rack: b4\nbackup: no\nversion: '1.10'\n",
      "30-disks": "#!/bin/sh\necho '{\"disks\": [1, 2]}'",
      "20-rack.yaml~": "rack: old",
      ".hidden.json": "{",
      "empty.yaml": "",
    }),
  ).toMatchObject({
    facts: { rack: "b4", site: "oslo", backup: "no", version: "1.10", disks: [1, 2] },
    classes: ["edge"],
    warnings: [],
  });
});

test("files mean the same however they were saved", async () => {
  const { facts } = await read({
    "a.json": '\ufeff{"a": "å"}\r\n',
    "b.yaml": Buffer.from("\ufeffb: å\r\nc: |\r\n  x\r\n", "utf16le"),
  });
  expect(facts).toEqual({ a: "å", b: "å", c: "x\n" });
});

test("a number that prints otherwise than written is kept, with a warning, except in a program's JSON", async () => {
  const { facts, warnings } = await read({
    "a.yaml": "salt: 3006.20\n",
    "b.json": '{"python": 3.10}',
    c: `#!/bin/sh\necho '{"load": 0.50}'`,
  });
  expect(facts).toEqual({ salt: 3006.2, python: 3.1, load: 0.5 });
  expect(warnings).toEqual([
    expect.stringMatching(/a\.yaml: line 1: salt is a number, and prints as 3006\.2\. Quote it/),
    expect.stringMatching(/b\.json: line 1: python is a number, and prints as 3\.1\./),
  ]);
});

test("__proto__ is a fact like any other", async () => {
  const { facts } = await read({ "a.json": '{"__proto__": {"x": 1}}' });
  expect(JSON.stringify(facts)).toBe('{"__proto__":{"x":1}}');
});

test.each([
  ["bad.json", "{", /Cannot read bad\.json/],
  ["bad.yaml", "a: [", /bad\.yaml/],
  ["pasted.YAML", "a: 1\nb:\u00a02\n", /line 2: .*non-breaking/],
  ["list.json", "[1]", /expected a map/],
  ["big.json", `{"a": "${"x".repeat(2 ** 20)}"}`, /larger than 1 MiB/],
  ["deep.json", `{"a": ${"[".repeat(40)}${"]".repeat(40)}}`, /nest/],
  ["serial.json", '{"serial": 9007199254740993}', /serial/],
  ["os.json", '{"os": {"id": "plan9"}}', /'os' is ignored, as it is a built-in fact/],
  ["classes.json", '{"classes": "web"}', /list of strings/],
  ["notes.txt", "hello", /not executable/],
  ["fails", "#!/bin/sh\necho '{\"a\": 1}'; echo no disk >&2; exit 3", /status 3\. no disk/],
  ["floods", "#!/bin/sh\nyes", /too much/],
  ["orphan", "#!/no/such/interpreter", /did not start/],
])("%s costs a warning and nothing else", async (name, text, warning) => {
  const { facts, warnings } = await read({ [name]: text, "good.json": '{"good": true}' });
  expect(facts).toEqual({ good: true });
  expect(warnings).toEqual([expect.stringMatching(warning)]);
  expect(warnings[0]).toContain(name);
});

test("a program that anyone may rewrite is not run", async () => {
  const { warnings, directory } = await read(
    { open: '#!/bin/sh\ntouch "$0.ran"' },
    { modes: { open: 0o777 } },
  );
  expect(warnings).toEqual([expect.stringContaining("anyone may write")]);
  expect(existsSync(join(directory, "open.ran"))).toBe(false);
});

test("a program that hangs is killed with its children", async () => {
  const { facts, warnings, directory } = await read(
    { hangs: '#!/bin/sh\nsleep 600 & echo $! > "$0.pid"; wait', "good.json": '{"good": true}' },
    { timeoutMs: 1500 },
  );
  expect(facts).toEqual({ good: true });
  expect(warnings).toEqual([expect.stringContaining("did not finish within 1.5s")]);
  const stat = `/proc/${readFileSync(join(directory, "hangs.pid"), "utf8").trim()}/stat`;
  await until("its child is dead", () => !existsSync(stat) || / Z /.test(readFileSync(stat, "utf8")));
});
