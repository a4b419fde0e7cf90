import {
  chmodSync,
  lchownSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { SAVED_LIMITS } from "../../shared/protocol/ledger.ts";
import { PrunedBox } from "./box.ts";

test("what Mosa made is removed, newest first, with the parents that it made", async () => {
  const box = new PrunedBox();
  await box.converge(`
    file { '@/a/b/f': content => 'x', parents => true }
    file { '@/l': ensure => 'link', target => 'a', after => file['@/a/b/f'] }`);
  expect(await box.changes("")).toEqual([
    "remove link @/l",
    "remove file @/a/b/f",
    "remove directory @/a/b",
    "remove directory @/a",
  ]);
  expect([box.list(), await box.leftBehind()]).toEqual([[], []]);
});

test("a file gets back its content and mode from before the first change, and the copy goes", async () => {
  const box = new PrunedBox({ f: "first\n" });
  chmodSync(box.path("f"), 0o640);
  const start = box.tree();
  await box.converge("file { '@/f': content => 'second' }");
  await box.converge("file { '@/f': content => 'third', mode => '0600' }");
  const saved = join(box.state, "ledger/saved");
  expect(readdirSync(saved).map((name) => statSync(join(saved, name)).mode & 0o777)).toEqual([0o600]);
  const [result] = await box.converge("");
  expect(result!.diff).toContain("-third");
  expect(result!.diff).toContain("+first");
  expect([box.tree(), readdirSync(saved)]).toEqual([start, []]);
});

test.each([
  ["deleted", "file { '@/d/f': ensure => 'absent' }"],
  ["replaced by a link", "file { '@/d/f': ensure => 'link', target => 'g' }"],
  ["replaced by a directory", "file { '@/d/f': ensure => 'directory' }"],
  ["purged", "file { '@/d': ensure => 'directory', purge => true }"],
])("a file that was %s returns", async (_, declaration) => {
  const box = new PrunedBox({ "d/f": "mine\n" });
  const start = box.tree();
  await box.converge(declaration);
  expect(box.tree()).not.toEqual(start);
  await box.converge("");
  expect(box.tree()).toEqual(start);
});

test.runIf(process.getuid?.() === 0)("a link keeps its owner when its target returns", async () => {
  const box = new PrunedBox();
  symlinkSync("first", box.path("l"));
  lchownSync(box.path("l"), 1, 1);
  await box.converge("file { '@/l': ensure => 'link', target => 'second', owner => 1, group => 1 }");
  await box.converge("");
  expect([box.tree().l, lstatSync(box.path("l")).uid]).toEqual(["-> first", 1]);
});

test("an argument that is dropped is taken back, and the rest stays", async () => {
  const box = new PrunedBox({ old: "first" });
  await box.converge("file { ['@/old', '@/new']: content => 'x', mode => '0600' }");
  expect(await box.changes("file { ['@/old', '@/new']: content => 'x' }")).toEqual([
    "restore file @/new",
    "restore file @/old",
  ]);
  expect([box.mode("old"), box.read("old"), box.mode("new")]).toEqual(["644", "x", "644"]);
});

test("what somebody has changed since stays, is listed, and goes once it is as Mosa left it", async () => {
  const box = new PrunedBox({ replaced: "first" });
  await box.converge("file { ['@/made', '@/replaced', '@/d/f']: content => 'x', parents => true }");
  for (const name of ["made", "replaced", "d/stranger"]) writeFileSync(box.path(name), "theirs");
  expect(await box.changes("")).toEqual(["remove file @/d/f"]);
  expect(["made", "replaced", "d/stranger"].map((name) => box.read(name))).toEqual(Array(3).fill("theirs"));
  expect(await box.leftBehind()).toEqual([
    "file @/made: changed",
    "file @/replaced: changed",
    "directory @/d: needed",
  ]);
  writeFileSync(box.path("made"), "x");
  rmSync(box.path("d/stranger"));
  rmSync(box.path("replaced"));
  expect(await box.changes("")).toEqual(["remove directory @/d", "remove file @/made"]);
  expect([box.list(), await box.leftBehind()]).toEqual([[], []]);
});

test("a file that Mosa made empty stays once a program has written to it", async () => {
  const box = new PrunedBox();
  await box.converge("file { '@/log': mode => '0600' }");
  writeFileSync(box.path("log"), "a record");
  await box.converge("file { '@/log': mode => '0640' }");
  await box.converge("");
  expect(box.read("log")).toBe("a record");
});

test("a stranger's file in the place of one that Mosa deleted stays", async () => {
  const box = new PrunedBox({ f: "first" });
  await box.converge("file { '@/f': ensure => 'absent' }");
  writeFileSync(box.path("f"), "theirs");
  expect([await box.changes(""), box.read("f")]).toEqual([[], "theirs"]);
});

test("what was already right is not Mosa's", async () => {
  const box = new PrunedBox({ f: "x" });
  await box.converge("file { '@/f': content => 'x' }");
  expect([await box.changes(""), await box.leftBehind(), box.read("f")]).toEqual([[], [], "x"]);
});

test("a path that moves to another define or type is not removed", async () => {
  const box = new PrunedBox();
  await box.converge("file { '@/f': content => 'x' }");
  const { ino } = statSync(box.path("f"));
  const page = { "page.ms": "define single page($name) { file { $name: content => 'x' } }" };
  expect(await box.changes("page { '@//f': }", page)).toEqual([]);
  expect(await box.changes("exec { 'cat > @/f': stdin => 'x' }")).toEqual([]);
  expect(statSync(box.path("f")).ino).toBe(ino);
  expect(await box.changes("")).toEqual(["remove file @/f"]);
});

test("a path that is now declared through a link is still there after the run", async () => {
  const box = new PrunedBox({ "usr/lib/other": "" });
  symlinkSync("usr/lib", box.path("lib"));
  await box.converge("file { '@/usr/lib/f': content => 'x' }");
  await box.converge("file { '@/lib/f': content => 'x' }");
  expect(box.read("usr/lib/f")).toBe("x");
});

test("a directory goes in the run that empties it", async () => {
  const box = new PrunedBox();
  await box.converge("file { '@/d/f': content => 'x', parents => true }");
  expect(await box.changes("file { '@/d/f': ensure => 'absent' }")).toEqual([
    "file @/d/f",
    "remove directory @/d",
  ]);
});

test("what a file notified is refreshed, also if it began to notify later", async () => {
  const box = new PrunedBox();
  const reload = "exec { 'reload': command => 'ls @/d > @/loaded', refresh_only => true }\n";
  mkdirSync(box.path("d"));
  await box.converge(`${reload} file { ['@/d/a', '@/d/b']: content => 'x' }`);
  await box.converge(`${reload} file { ['@/d/a', '@/d/b']: content => 'x', notify => exec['reload'] }`);
  expect(await box.changes(`${reload} file { '@/d/a': content => 'x' }`)).toEqual([
    "remove file @/d/b",
    "reload",
  ]);
  expect(box.read("loaded")).toBe("a\n");
});

test("a file over the limit is marked before it is changed, and then stays", async () => {
  const box = new PrunedBox({ large: new Uint8Array(SAVED_LIMITS.fileBytes + 1), "d/f": "" });
  const policy = "file { '@/large': content => 'x' } file { '@/d': ensure => 'absent', force => true }";
  const { stdout } = await box.declare(policy).run("plan");
  expect(stdout).toContain("cannot be restored: its content is over the 10 MiB that are saved of a file");
  expect(stdout).toContain("cannot be restored: what a directory holds is not saved");
  const results = await box.converge(policy);
  expect(results.map(({ warning }) => /cannot be restored/.test(warning ?? ""))).toEqual([true, true]);
  expect(await box.changes("")).toEqual([]);
  expect(await box.leftBehind()).toEqual(["file @/large: unsaved", "removal of directory @/d: unsaved"]);
});

test("a purge or a download that would take a file over the limit is marked", async () => {
  const box = new PrunedBox({ "d/large": new Uint8Array(SAVED_LIMITS.fileBytes + 1), "e/small": "" });
  const marked = async (policy: string) =>
    (await box.plan(policy)).stages.flatMap(({ steps }) =>
      steps.flatMap(({ name, irreversible }) => (irreversible ? box.short(name) : [])),
    );
  expect(await marked("file { ['@/d', '@/e']: ensure => 'directory', purge => true }")).toEqual([
    "purge @/d",
  ]);
  expect(
    await marked(`download { '@/d/large': url => 'file:///new', sha256 => '${"0".repeat(64)}' }`),
  ).toEqual(["download @/d/large"]);
});

test("a saved content that is damaged is not put back", async () => {
  const box = new PrunedBox({ f: "first" });
  await box.converge("file { '@/f': content => 'x' }");
  const saved = join(box.state, "ledger/saved");
  for (const name of readdirSync(saved)) writeFileSync(join(saved, name), "firs");
  expect([await box.changes(""), await box.leftBehind()]).toEqual([[], ["file @/f: unsaved"]]);
  expect(box.read("f")).toBe("x");
});
