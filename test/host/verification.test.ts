import { describe, expect, test } from "vitest";
import { Sandbox, states } from "./harness.ts";

/** Writes one text and promises another, as a type with a faulty command would. */
const misses = (more = "") => `exec { 'write':
  command => 'echo wrong > @/conf', unless => probe('file', '@/conf', { 'mode' => '0111' }), ${more}
}`;
const DEPENDANT = "exec { 'touch @/next': depends => exec['write'] }";

describe("after a step", () => {
  test("a standard type that is not as declared fails, says what differs, and skips its dependants", async () => {
    // The command that validates the content gets a chance to spoil the result.
    const box = new Sandbox().declare(`
      file { '@/conf': content => 'x', validate => ['truncate', '-s0', '%'] }
      exec { 'touch @/next': depends => file['@/conf'] }`);
    const [written, next] = await box.apply();
    expect(written).toMatchObject({
      state: "failed",
      reason: `it ran, but is not as declared: ${box.path("conf")}: content is sha256:e3b0c44298fc, not sha256:2d711642b726`,
    });
    expect([next.state, box.list()]).toEqual(["skipped", ["conf"]]);
  });

  test("a policy's own exec keeps its result, and gets a warning", async () => {
    const box = new Sandbox().declare(misses() + DEPENDANT);
    const results = await box.apply();
    expect(states(results)).toEqual(["changed", "changed"]);
    expect(results[0].warning).toMatch(/not as declared: .*conf: mode is 0\d+, not 0111/);
  });

  test("verify => true fails it, and verify => false asks nothing", async () => {
    const box = new Sandbox().declare(misses("verify => true") + DEPENDANT);
    expect(states(await box.apply())).toEqual(["failed", "skipped"]);
    const [result] = await box.declare(misses("verify => false")).apply();
    expect([result.state, result.warning]).toEqual(["changed", undefined]);
  });

  test("a failed verification is retried like a failed command", async () => {
    const box = new Sandbox().declare(`exec { 'echo . >> @/tries':
      unless => 'test $(wc -l < @/tries) = 2', verify => true, retries => 3 }`);
    expect([states(await box.apply()), box.read("tries")]).toEqual([["changed"], ".\n.\n"]);
  });

  test("only the members of a batch that are not as declared fail", async () => {
    const member = (name: string, creates: string) =>
      `exec { '${name}': command => ['touch'], batch => ['@/${name}'], creates => '@/${creates}', verify => true }`;
    const box = new Sandbox().declare(member("a", "a") + member("b", "never") + member("c", "c"));
    expect(states(await box.apply())).toEqual(["changed", "failed", "changed"]);
  });

  test("an onlyif, and the guard of a refresh, promise nothing unless verify says so", async () => {
    const box = new Sandbox().declare(`
      exec { 'first': command => 'true', onlyif => 'true', notify => exec['refresh'] }
      exec { 'refresh': command => 'true', unless => 'false', refresh_only => true }
      exec { 'strict': command => 'true', onlyif => 'true', verify => true }`);
    expect((await box.apply()).map(({ state, reason, warning }) => [state, reason ?? warning])).toEqual([
      ["changed", undefined],
      ["failed", "it ran, but is not as declared: its onlyif still holds"],
      ["changed", undefined],
    ]);
  });

  test("a sensitive step does not show the hash of what it left", async () => {
    const box = new Sandbox().declare(`exec { 'echo wrong > @/key':
      unless => probe('file', '@/key', { 'content' => 'right' }), verify => true, sensitive => true }`);
    expect((await box.apply())[0].reason).toMatch(/key: content differs$/);
  });

  test.each([
    ["verify => true", "verify needs a guard"],
    ["verify => true, reboot => true, unless => 'false'", "A reboot cannot be verified"],
  ])("%s is refused", async (written, message) => {
    expect((await new Sandbox().diagnostic(`exec { 'true': ${written} }`)).message).toContain(message);
  });
});

test("apply names what a later step has undone, even if it was right before the run", async () => {
  const box = new Sandbox({ kept: "right" }).declare(`
    file { '@/made': content => 'x' }
    file { '@/kept': content => 'right' }
    exec { 'rm @/made @/kept': depends => [file['@/made'], file['@/kept']] }`);
  const { stdout } = await box.run("apply");
  expect(stdout).toMatch(/Not as declared after the last stage:\n≠ file\['@\/made'\][^]*≠ file\['@\/kept'\]/);
  expect(stdout).toContain("2 changed, 2 not as declared.");
  expect((await box.json("apply")).drift).toMatchObject([
    {
      origin: { place: "site.ms:3:5" },
      changes: expect.arrayContaining([{ field: "type", from: "absent", to: "file" }]),
    },
    { origin: { place: "site.ms:4:5" } },
  ]);
});
