import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { StepOutput } from "../../shared/host/executor/output.ts";
import { Redactor } from "../../shared/host/secrets/redactor.ts";
import { sha256 } from "../../shared/protocol/hash.ts";
import { Sandbox, secret, step } from "./harness.ts";

const MARKED = "marked-s3cr€t";

function withSecrets(box: Sandbox, secrets: object) {
  writeFileSync(`${box.home}/secrets.json`, JSON.stringify(secrets));
  return ["--secrets", `${box.home}/secrets.json`];
}

test("output is redacted the same wherever its chunks end", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "b", "€", "\n"), maxLength: 30 });
  const secrets = fc.array(fc.string({ unit: fc.constantFrom("a", "b", "€"), minLength: 1, maxLength: 5 }), {
    minLength: 1,
    maxLength: 3,
  });
  const property = fc.property(text, secrets, fc.integer({ min: 1, max: 7 }), (whole, values, size) => {
    const redactor = new Redactor(Object.fromEntries(values.entries()));
    let live = "";
    const output = new StepOutput(redactor, (part) => (live += part));
    const bytes = Buffer.from(whole);
    for (let at = 0; at < bytes.length; at += size) output.write(bytes.subarray(at, at + size));
    expect([output.end(), live]).toEqual([redactor.text(whole), redactor.text(whole)]);
  });
  fc.assert(property, { seed: 7, numRuns: 2000 });
});

test("a secret is recognised line by line, trimmed and encoded", () => {
  const value = 'first "line" here\nsecond (line) here\n';
  const forms = [
    value,
    "> second (line) here",
    JSON.stringify(value),
    btoa(value),
    encodeURIComponent(value),
  ];
  const redactor = new Redactor({ value, empty: "" });
  expect(forms.map((form) => redactor.text(form))).toEqual([
    "[redacted]\n",
    "> [redacted]",
    '"[redacted]"',
    "[redacted]",
    "[redacted]",
  ]);
});

test("a secret reaches files and commands, and nothing that is reported or stored", async () => {
  const box = new Sandbox({ conf: "password=earlier-secret\n", other: `${MARKED}\n` }).declare(`
    $value = secret('key')
    file { '@/conf': content => "password=$value\\n" }
    file { '@/rejected': content => $value, validate => ['sh', '-c', 'cat "$1"; false', 'sh', '%'] }
    line { 'token': path => '@/lines', text => "token=$value", match => '^token=' }
    line { 'plain': path => '@/other' }
    exec { 'echo "$KEY" | tee @/env; echo "{\\"normal\\": {\\"k\\": \\"$KEY\\"}}" > $MOSA_NODE_PATCH':
      env => { 'KEY' => $value }, unless => 'test "$(cat @/env)" = "$KEY"' }`);
  const flags = [...withSecrets(box, { key: MARKED }), "--diff"];
  const reports = [
    await box.run("plan", flags),
    await box.run("plan", [...flags, "--json"]),
    await box.run("apply", [...flags, "--json"]),
    await box.run("apply", flags),
  ];
  expect([box.read("conf"), box.read("lines"), box.read("env")]).toEqual([
    `password=${MARKED}\n`,
    `token=${MARKED}\n`,
    `${MARKED}\n`,
  ]);
  expect(JSON.parse(reports[2].stdout).steps).toMatchObject([
    { state: "changed" },
    { state: "failed", output: "[redacted]" },
    { state: "changed" },
    { diff: expect.stringContaining(" [redacted]\n+plain") },
    { output: "[redacted]\n", patch: { normal: { k: "[redacted]" } } },
  ]);
  expect(reports[3].stdout).toContain("Apply failed on box: 1 failed.");
  const read = (...filter: string[]) =>
    execFileSync("find", [box.state, "-type", "f", ...filter, "-exec", "cat", "{}", "+"], {
      encoding: "utf8",
    });
  // The ledger has what was there before, and the hash of what Mosa left.
  expect(read()).not.toContain(MARKED);
  const stored = read("!", "-path", "*/ledger/*");
  expect(stored).toContain("[redacted]");
  for (const leak of [
    MARKED,
    "earlier-secret",
    sha256(`password=${MARKED}\n`).slice(0, 12),
    sha256("password=earlier-secret\n").slice(0, 12),
  ]) {
    expect(JSON.stringify(reports) + stored).not.toContain(leak);
  }
});

test("a sensitive step shows no input, output, diff or hash", async () => {
  const box = new Sandbox({ a: "old words" }).declare(`
    file { '@/a': content => 'new words', sensitive => true }
    exec { 'cat; echo $A; false': stdin => 'input words', env => { 'A' => 'env words' }, onlyif => 'true', sensitive => true }`);
  const reports = [
    await box.run("plan", ["--diff"]),
    await box.run("plan", ["--diff", "--json"]),
    await box.run("apply", ["--diff", "--json"]),
  ];
  expect(box.read("a")).toBe("new words");
  expect(reports[0].stdout).toContain("content: (sensitive) → (sensitive)");
  expect(JSON.stringify(reports)).not.toMatch(
    new RegExp(`words|${sha256("new words").slice(0, 12)}|${sha256("old words").slice(0, 12)}`),
  );
});

test("a secret that was not given stops an apply before it starts, and fails a step that gets that far", async () => {
  const box = new Sandbox().declare(`file { '@/a': } file { '@/b': content => secret('key') }`);
  expect(await box.run("apply")).toMatchObject({
    code: 1,
    stderr: "error: The policy uses the secret 'key', which no --secrets file gives.\n",
  });
  expect(await box.run("plan")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("1 to change, 1 to recheck"),
  });
  expect(box.list()).toEqual([]);
  expect(await box.execute([step("cat", { stdin: secret("constructor") })])).toMatchObject([
    { reason: "the secret 'constructor' was not given" },
  ]);
});

test.each([
  [`{"key": "${MARKED}`, "secrets.json"],
  ['{"key": 1234}', "must be a string"],
  [`["${MARKED}"]`, "must hold a map"],
])("a bad secrets file is named, and not quoted: %s", async (text, words) => {
  const box = new Sandbox({ "secrets.json": text }).declare("");
  const { code, stderr } = await box.run("plan", ["--secrets", box.path("secrets.json")]);
  expect([code, stderr.includes(words), stderr.includes("marked")]).toEqual([1, true, false]);
});

test("an escaped secret is redacted in later stages and runs, and its file settles", async () => {
  // Too short for a fingerprint, and long enough for one.
  const secrets = { short: "Q'Z", long: "Q'\\\"long-Z" };
  const box = new Sandbox().declare(`
    $word = quote(sql_quote(secret('short')))
    file { '@/script': content => "printf '%s\\\\n' $word \${quote(to_json(secret('long')))}" }
    exec { 'cat @/script; sh @/script | tee @/printed; false': depends => file['@/script'] }`);
  const flags = [...withSecrets(box, secrets), "--json"];
  const reports = [await box.run("apply", flags), await box.run("apply", flags)];
  expect(box.read("printed")).toBe(`'Q''Z'\n${JSON.stringify(secrets.long)}\n`);
  expect(reports.map(({ stdout }) => JSON.parse(stdout).steps.length)).toEqual([2, 1]);
  box.declare("exec { 'tail -n 1 @/printed; false': }");
  reports.push(await box.run("apply", ["--json"]));
  for (const { stdout } of reports) {
    expect(stdout).toContain("[redacted]");
    expect(stdout).not.toMatch(/Q['\\]|long-Z/);
  }
});
