import { readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { StepOutput } from "../../shared/host/executor/output.ts";
import { Redactor } from "../../shared/host/secrets/redactor.ts";
import { Fingerprints } from "../../shared/host/sensitive/fingerprints.ts";
import { SensitiveContent } from "../../shared/host/sensitive/sensitive-content.ts";
import { StateDirectory } from "../../shared/host/state/directory.ts";
import { sha256 } from "../../shared/protocol/hash.ts";
import { writeTree } from "../support/files.ts";
import { Sandbox, secret, step } from "./harness.ts";

function shown(box: Sandbox, ...names: string[]) {
  const sensitive = new SensitiveContent(new StateDirectory(box.state));
  return names.filter((name) => sensitive.mayShow(box.path(name)));
}

function writeSecret(box: Sandbox, name: string, value = "pin") {
  const write = step("write", { command: ["mosa:write", box.path(name)], stdin: secret("key") });
  return box.execute([write], { secrets: { key: value } });
}

/** A run's journal as the first release wrote it. */
function oldJournal(steps: Record<string, object[]>) {
  const ends = Object.entries(steps).map(([name, changes]) => ({ end: { name, state: "changed", changes } }));
  return [{ begin: Object.keys(steps) }, ...ends].map((entry) => `\n${JSON.stringify(entry)}`).join("");
}

const SEALED = [{ field: "holds", from: false, to: true }];

test("an earlier secret is redacted from output the same wherever its chunks end", () => {
  const secrets = fc.array(fc.string({ unit: fc.constantFrom("a", "b", "€"), minLength: 8, maxLength: 14 }), {
    minLength: 2,
    maxLength: 3,
  });
  const pieces = fc.array(fc.oneof(fc.nat(2), fc.constantFrom("a", "€", " ", "\n")), { maxLength: 10 });
  const property = fc.property(secrets, pieces, fc.integer({ min: 1, max: 20 }), (values, parts, size) => {
    const earlier = new Fingerprints("salt", []);
    for (const value of values.slice(1)) earlier.add(value);
    const redactor = new Redactor({ current: values[0] }, earlier);
    const whole = parts.map((part) => (typeof part === "number" ? ` ${values[part] ?? ""} ` : part)).join("");
    const output = new StepOutput(redactor, () => {});
    const bytes = Buffer.from(whole);
    for (let at = 0; at < bytes.length; at += size) output.write(bytes.subarray(at, at + size));
    const text = output.end();
    expect([text, values.filter((value) => text.includes(value))]).toEqual([redactor.text(whole), []]);
  });
  fc.assert(property, { seed: 8, numRuns: 500 });
});

test("plan and apply show neither the content nor the hash of a file that held a secret", async () => {
  const box = new Sandbox();
  await writeSecret(box, "conf", "4~2");
  box.declare(`file { '@/conf': content => "open\\n" }`);
  const reports = JSON.stringify([await box.run("plan", ["--diff"]), await box.apply()]);
  expect(reports).toContain("content: (sensitive) → ");
  expect(reports).toContain(String.raw`-[redacted]\n+open`);
  expect(reports).not.toMatch(new RegExp(`4~2|${sha256("4~2").slice(0, 12)}`));
  expect([box.read("conf"), await box.apply()]).toEqual(["open\n", []]);
});

test("a file that was declared sensitive while it was already right is remembered", async () => {
  const box = new Sandbox({ a: "hushed\n" });
  expect(await box.declare(`file { '@/a': content => "hushed\\n", sensitive => true }`).apply()).toEqual([]);
  const results = [
    ...(await box.converge(`line { 'more': path => '@/a' }`)),
    ...(await box.converge(`file { '@/a': content => 'open' }`)),
  ];
  expect(results).toMatchObject([
    { diff: expect.stringMatching(/^No diff/) },
    { changes: [{ from: "(sensitive)" }] },
  ]);
  expect(JSON.stringify(results)).not.toContain("hushed");
});

test("a file is known under each of its names, and an exec's by its redirection", async () => {
  const box = new Sandbox({ "real/other": "" });
  symlinkSync("real", box.path("one"));
  symlinkSync("real/conf", box.path("two"));
  await writeSecret(box, "one/conf");
  await box.execute([step(`cat >> "${box.path("appended")}"`, { stdin: "x", sensitive: true })]);
  expect(shown(box, "one/conf", "real/conf", "two", "appended", "one/other")).toEqual(["one/other"]);
});

test("a step that fails to write a secret leaves the file as declared before", async () => {
  const box = new Sandbox();
  await box.converge(`file { '@/a': content => 'open' }`);
  const rejected = step("write", {
    command: ["mosa:write", box.path("a"), "--", "false", "%"],
    stdin: secret("key"),
  });
  expect(await box.execute([rejected], { secrets: { key: "pin" } })).toMatchObject([{ state: "failed" }]);
  expect(await box.apply()).toEqual([]);
});

test("the record holds no secret, and a run with nothing new leaves it alone", async () => {
  const box = new Sandbox();
  await writeSecret(box, "a", "a long password");
  const record = readFileSync(`${box.state}/sensitive.json`, "utf8");
  await writeSecret(box, "a", "a long password");
  expect(readFileSync(`${box.state}/sensitive.json`, "utf8")).toBe(record);
  expect(record).not.toMatch(new RegExp(`password|${sha256("a long password").slice(0, 12)}`));
});

test.each([
  ["lost", (path) => rmSync(path)],
  ["damaged", (path) => writeFileSync(path, '{"secret": 1')],
])("with the record %s, a file is shown only once it has been replaced", async (_, harm) => {
  const box = new Sandbox({ b: "old" });
  await writeSecret(box, "a");
  harm(`${box.state}/sensitive.json`);
  expect(shown(box, "a", "b")).toEqual([]);
  await box.converge(`file { '@/a': mode => '0600' } file { '@/b': content => 'new' }`);
  expect(shown(box, "a", "b")).toEqual(["b"]);
});

test("the journal of the first release tells which files to hide, as far as it reaches", () => {
  const box = new Sandbox();
  const named = oldJournal({
    [`file ${box.path("secret")}`]: SEALED,
    [`file ${box.path("sensitive")}`]: [{ field: "content", from: null, to: "(sensitive)" }],
    [`file ${box.path("public")}`]: [{ field: "content", from: null, to: sha256("") }],
    "set the password of ann": SEALED,
  });
  const shownAfter = (journals: string[]) => {
    rmSync(box.state, { recursive: true, force: true });
    writeTree(box.state, Object.fromEntries(journals.map((text, index) => [`journal/${index}.jsonl`, text])));
    return shown(box, "secret", "sensitive", "public", "untouched");
  };
  expect(shownAfter([named])).toEqual(["public", "untouched"]);
  expect(shownAfter([oldJournal({ "line token": SEALED })])).toEqual([]);
  expect(shownAfter([named, ...Array(199).fill(oldJournal({ health: [] }))])).toEqual(["public"]);
});
