import { readFileSync } from "node:fs";
import { inflateRawSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { standardLibrary } from "../../shared/stdlib/library.ts";
import { inputsOf, programOf, snapshotOf, valueOf } from "../language/support.ts";
import { ROOT } from "../support/cli.ts";

/** As a revision of the first release stores it. */
function releasedLibrary() {
  const lines = readFileSync(`${ROOT}test/fixtures/formats/1/backup.jsonl`, "utf8").trim().split("\n");
  const argumentsOf = (key: string) =>
    lines.map((line) => JSON.parse(line)).flatMap((row) => (row.key === key ? row.args : []));
  const blobs = argumentsOf("mosa:blobs");
  const contentOf = (hash) =>
    inflateRawSync(Buffer.from(blobs[blobs.indexOf(hash) + 1].base64, "base64").subarray(1));
  const { library } = JSON.parse(argumentsOf("mosa:revisions")[1]);
  return new Map(Object.entries(library).map(([path, hash]) => [path, contentOf(hash)]));
}

const DEBIAN = { os: { family: "debian" }, init: "systemd" };
const KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA";

const CASES = [
  [`user { 'ada': password => '!', ssh_keys => ['${KEY}'] }`, DEBIAN, ["user:ada", "ssh_keys:ada"]],
  ["user { 'ada': ensure => 'absent' }", DEBIAN, ["user:ada"]],
  ["group { 'ops': gid => 4000 } group { 'old': ensure => 'absent' }", DEBIAN, ["group:ops", "group:old"]],
  [
    "service { 'app.service': enable => true } service { 'app.timer': }",
    DEBIAN,
    ["service:app", "service:app.timer"],
  ],
  ["service { 'app': ensure => 'stopped', enable => false }", { init: "sysv" }, ["service:app"]],
  ...["debian", "redhat"].flatMap((family) =>
    ["installed", "latest", "1.0", "absent", "purged"].map(
      (ensure) => [`package { 'app': ensure => '${ensure}' }`, { os: { family } }, ["package:app"]] as const,
    ),
  ),
] as const;

describe.each([
  ["the first release's library", releasedLibrary],
  ["today's library", standardLibrary],
])("%s", (_, library) => {
  test.each(CASES)("has %s recorded, on %j", async (declarations, facts, things) => {
    const program = await programOf(`node default { ${declarations} }`, library());
    const catalog = valueOf(program.resolve(inputsOf("web-1", { facts })));
    const { plan } = valueOf(catalog.plan({ ...snapshotOf(catalog), ledger: { entries: [] } }));
    const recorded = plan.stages.flatMap(({ steps }) => steps.flatMap(({ ledger }) => ledger?.thing ?? []));
    expect(new Set(recorded)).toEqual(new Set(things));
  });
});
