import { execFileSync } from "node:child_process";
import {
  chmodSync,
  linkSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { userInfo } from "node:os";
import { describe, expect, test } from "vitest";
import { sha256 } from "../../shared/protocol/hash.ts";
import { Sandbox, states } from "./harness.ts";

describe("a file", () => {
  test("is created, left alone, mended and removed", async () => {
    const box = new Sandbox();
    await box.converge(`file { '@/a': content => "one\\n", mode => '640' }`);
    expect([box.read("a"), box.mode("a")]).toEqual(["one\n", "640"]);

    writeFileSync(box.path("a"), "two\n");
    chmodSync(box.path("a"), 0o666);
    const [mended] = await box.apply();
    expect(mended.changes).toMatchObject([{ field: "content" }, { field: "mode", from: "0666", to: "0640" }]);
    expect(mended.diff).toBe(`--- ${box.path("a")}\n+++ ${box.path("a")}\n@@ -1,1 +1,1 @@\n-two\n+one\n`);
    expect([box.read("a"), box.mode("a")]).toEqual(["one\n", "640"]);

    await box.converge(`file { ['@/a', '@/never/there']: ensure => 'absent' }`);
    expect(box.list()).toEqual([]);
  });

  test("is replaced atomically, and keeps the mode that was not declared", async () => {
    const box = new Sandbox({ a: "old" });
    chmodSync(box.path("a"), 0o2751);
    const { ino } = statSync(box.path("a"));
    await box.converge(`file { '@/a': content => 'new' }`);
    expect([box.read("a"), box.mode("a"), box.list()]).toEqual(["new", "2751", ["a"]]);
    expect(statSync(box.path("a")).ino).not.toBe(ino);
  });

  test("without content keeps its own, or starts empty", async () => {
    const box = new Sandbox({ log: "entries" });
    await box.converge(`file { ['@/log', '@/new']: mode => '0600' } file { '@/emptied': content => '' }`);
    expect([box.read("log"), box.mode("log"), box.read("new"), box.read("emptied")]).toEqual([
      "entries",
      "600",
      "",
      "",
    ]);
  });

  test("takes its owner and group by name or by id", async () => {
    const { username, uid, gid } = userInfo();
    const box = new Sandbox();
    await box.converge(
      `file { '@/a': owner => '${username}', group => ${gid} } file { '@/b': owner => '${uid}' }`,
    );
    expect(await box.declare(`file { '@/c': owner => 'no-such-user' }`).apply()).toMatchObject([
      { reason: "there is no user 'no-such-user'" },
    ]);
    expect(box.list()).toEqual(["a", "b"]);
  });

  test("takes large and binary content from the policy, byte for byte", async () => {
    const box = new Sandbox();
    const bytes = Buffer.alloc(1_500_000, Buffer.from([0, 13, 10, 255]));
    const [{ diff }] = await box.converge(
      `file { '@/a': source => 'blob' } file { '@/b': content => source('blob') }`,
      { blob: bytes },
    );
    expect([readFileSync(box.path("a")).equals(bytes), readFileSync(box.path("b")).equals(bytes)]).toEqual([
      true,
      true,
    ]);
    expect(diff).toBe("Binary content differs: 0 bytes → 1500000 bytes\n");
  });

  test("may have any name, and it stays data", async () => {
    const box = new Sandbox();
    const names = ["a b", "$(touch hit)", "-rf", "new\nline", 'q"uote', "mode=1", "--", "ü".repeat(127)];
    await box.converge(`file { [${names.map((name) => `'@/${name}'`).join(", ")}]: content => '$(id)' }`);
    expect(box.list()).toEqual(names.toSorted());
  });

  test("follows its directories, wherever they are declared", async () => {
    const box = new Sandbox();
    const results = await box.converge(`
      file { '@/d/e/f': content => 'x' }
      file { '@/d/e': ensure => 'directory', mode => '0700' }
      file { '@/d': ensure => 'directory' }`);
    expect(results.map(({ stage }) => stage)).toEqual([1, 2, 3]);
    expect([box.mode("d"), box.mode("d/e"), box.mode("d/e/f")]).toEqual(["755", "700", "644"]);
  });

  test("may be called present", async () => {
    const box = new Sandbox({ old: "kept" });
    await box.converge(`
      file { ['@/old', '@/empty']: ensure => 'present' }
      file { '@/new': ensure => 'present', content => 'x' }`);
    expect(["old", "empty", "new"].map((name) => box.read(name))).toEqual(["kept", "", "x"]);
  });

  test("is the same thing however many slashes its name has", async () => {
    const box = new Sandbox({ "gone/x": "", "purged/stray": "" });
    await box.converge(`
      file { ['@/d/a', '@/purged//b']: content => 'x' }
      exec { 'touch @/d/c': creates => '@/d/c', depends => file['@/d', '@/d/'] }
      file { '@/d/': ensure => 'directory', mode => '0700' }
      file { '@/purged/': ensure => 'directory', purge => true }
      file { '@/gone/': ensure => 'absent', force => true }`);
    expect([box.list(), box.mode("d"), box.list("d"), box.list("purged")]).toEqual([
      ["d", "purged"],
      "700",
      ["a", "c"],
      ["b"],
    ]);
    expect(await box.diagnostic(`file { ['@/d', '@/d/']: ensure => 'directory' }`)).toMatchObject({
      code: "duplicate-declaration",
    });
  });

  test("needs its parent, unless parents is set", async () => {
    const box = new Sandbox();
    expect(await box.declare(`file { '@/x/y/z': }`).apply()).toMatchObject([
      { state: "failed", reason: `the directory ${box.path("x")} does not exist` },
    ]);
    await box.converge(`file { '@/x/y/z': parents => true, mode => '0600' }`);
    expect([box.mode("x"), box.mode("x/y/z")]).toEqual(["755", "600"]);
  });

  test("replaces a link, not what it leads to, and by force a FIFO, on which it does not hang", async () => {
    const box = new Sandbox({ real: "same" });
    symlinkSync("real", box.path("a"));
    execFileSync("mkfifo", [box.path("b")]);
    expect(await box.declare(`file { '@/a': mode => '0600' }`).apply()).toMatchObject([
      { reason: expect.stringContaining("is a link") },
    ]);
    await box.converge(`file { '@/a': content => 'new' } file { '@/b': content => 'new', force => true }`);
    expect([box.read("a"), box.read("b"), box.read("real")]).toEqual(["new", "new", "same"]);
  });

  test("is written through a linked directory of our own, and a loop of links is named", async () => {
    const box = new Sandbox({ "real/sub/x": "" });
    symlinkSync("real/sub", box.path("deep"));
    symlinkSync("../root/deep/..", box.path("alias"));
    symlinkSync("loop", box.path("loop"));
    await box.converge(`file { '@/alias/a': content => 'new' }`);
    expect(box.read("real/a")).toBe("new");
    expect(await box.declare(`file { '@/loop/a': }`).apply()).toMatchObject([
      { reason: expect.stringContaining("loop of links") },
    ]);
  });

  test("is one of hundreds that are written together, and one failure spoils no other", async () => {
    const box = new Sandbox();
    const results = await box
      .declare(`
      for $n in range(300) { file { "@/f$n": content => "$n" } }
      file { '@/missing/f': }
      for $n in range(300, 600) { file { "@/f$n": content => "$n" } }`)
      .apply();
    expect(results.filter(({ state }) => state !== "changed")).toMatchObject([
      { name: `file ${box.path("missing/f")}` },
    ]);
    expect(box.list().filter((name) => `f${box.read(name)}` === name)).toHaveLength(600);
  });
});

describe("a link", () => {
  test("is made with its missing parent, repointed and removed", async () => {
    const box = new Sandbox({ one: "1" });
    await box.converge(`file { '@/d/l': ensure => 'link', target => '../nowhere', parents => true }`);
    expect(readlinkSync(box.path("d/l"))).toBe("../nowhere");
    await box.converge(`file { '@/d/l': ensure => 'link', target => '@/one' }`);
    expect(box.read("d/l")).toBe("1");
    await box.converge(`file { '@/d/l': ensure => 'absent' }`);
    expect([box.list("d"), box.read("one")]).toEqual([[], "1"]);
  });

  test.each(["real", "not/mounted/yet"])("to %s gives way to a directory only by force", async (target) => {
    const box = new Sandbox({ "real/x": "" });
    symlinkSync(target, box.path("d"));
    expect(states(await box.declare(`file { '@/d': ensure => 'directory' }`).apply())).toEqual(["failed"]);
    await box.converge(`file { '@/d': ensure => 'directory', force => true }`);
    expect([box.list("d"), box.list("real")]).toEqual([[], ["x"]]);
  });
});

describe("a directory with files in it", () => {
  test.each(["ensure => 'absent'", "content => 'x'", "ensure => 'link', target => 'x'"])(
    "gives way to %s only by force, which follows no link",
    async (wanted) => {
      const box = new Sandbox({ "d/sub/a": "", "outside/b": "" });
      symlinkSync("../../outside", box.path("d/sub/link"));
      writeFileSync(Buffer.concat([Buffer.from(box.path("d/sub/")), Buffer.from([255])]), "");
      mkdirSync(Buffer.from(box.path("d/\xfe/full"), "latin1"), { recursive: true });
      expect(await box.declare(`file { '@/d': ${wanted} }`).apply()).toMatchObject([
        { reason: expect.stringContaining("force => true") },
      ]);
      expect(box.list()).toEqual(["d", "outside"]);
      await box.converge(`file { '@/d': ${wanted}, force => true }`);
      expect([box.read("d/sub/a"), box.list("outside")]).toEqual([undefined, ["b"]]);
    },
  );

  test("is purged of what nothing manages, each listed, but not of subdirectories or what links lead to", async () => {
    const box = new Sandbox({ "d/stray": "", "d/.hidden": "", "d/sub/x": "", "d/edited": "", "dd/y": "" });
    symlinkSync("../dd", box.path("d/link"));
    const results = await box.converge(`
      file { '@/d': ensure => 'directory', purge => true }
      file { '@/d/managed': content => 'x' }
      file { '@/dd/stray': }
      line { 'x': path => '@/d/edited' }
      exec { 'cat > @/d/written': stdin => 'x' }`);
    expect(results.find(({ name }) => name.startsWith("purge"))?.changes).toEqual([
      { field: "files", from: [".hidden", "link", "stray"], to: [] },
    ]);
    expect([box.list("d"), box.list("d/sub"), box.list("dd")]).toEqual([
      ["edited", "managed", "sub", "written"],
      ["x"],
      ["stray", "y"],
    ]);
  });
});

describe.each([
  ["the candidate", "['grep', '-q', 'good', '%']"],
  ["the file in place", "['grep', '-q', 'good', '@/conf']"],
])("validation of %s", (_, validate) => {
  const policy = (content: string) => `
    file { '@/conf': content => '${content}', mode => '0644', validate => ${validate}, notify => exec['reload'] }
    exec { 'reload': command => 'echo >> @/reloads', refresh_only => true }`;

  test("keeps the good file, and refreshes nothing", async () => {
    const box = new Sandbox({ conf: "good 1" });
    chmodSync(box.path("conf"), 0o600);
    expect(await box.declare(policy("bad")).apply()).toMatchObject([
      { state: "failed", reason: expect.stringContaining("rejected the new content") },
      { state: "skipped" },
    ]);
    expect([box.read("conf"), box.mode("conf"), box.list(), box.host().pendingRefreshes()]).toEqual([
      "good 1",
      "600",
      ["conf"],
      [],
    ]);
    await box.converge(policy("good 2"));
    expect([box.read("conf"), box.read("reloads")]).toEqual(["good 2", "\n"]);
  });

  test("leaves no file where there was none", async () => {
    const box = new Sandbox();
    await box.declare(policy("bad")).apply();
    expect(box.list()).toEqual([]);
  });
});

test("a validator finds the new content beside the file, under a name that ends alike", async () => {
  const long = `${"ü".repeat(120)}.yaml`;
  const box = new Sandbox({ "old.yaml": "old", included: "" });
  await box.converge(`file { ['@/old.yaml', '@/new.yaml', '@/${long}']: content => 'new',
    validate => ['sh', '-c', 'test -e "\${1%/*}/included" && grep new "\${1%.yaml}.yaml"', 'sh', '%'] }`);
  expect(box.list()).toEqual(["included", "new.yaml", "old.yaml", long]);
});

test("what a crash has left of a write is removed by the next", async () => {
  const temporary = (name) => `.mosa-${sha256(name).slice(0, 16)}.tmp`;
  const box = new Sandbox({ a: "", [temporary("a")]: "", [`${temporary("b")}/b`]: "" });
  await box.converge(`file { ['@/a', '@/b']: content => 'new' }`);
  expect(box.list()).toEqual(["a", "b"]);
});

test("another hard link shares a new mode, and keeps the old content", async () => {
  const box = new Sandbox({ a: "old" });
  linkSync(box.path("a"), box.path("other"));
  await box.converge(`file { '@/a': mode => '0600' }`);
  await box.converge(`file { '@/a': content => 'new' }`);
  expect([box.read("a"), box.read("other"), box.mode("other")]).toEqual(["new", "old", "600"]);
});

test("an empty directory gives way to content or a link, but not to a mode alone", async () => {
  const box = new Sandbox();
  for (const name of ["a", "b"]) mkdirSync(box.path(name));
  expect(await box.declare(`file { '@/a': mode => '0700' }`).apply()).toMatchObject([
    { reason: expect.stringContaining("is a directory; force => true") },
  ]);
  await box.converge(`file { '@/a': content => 'x' } file { '@/b': ensure => 'link', target => 'a' }`);
  expect(box.read("b")).toBe("x");
});

test.each([
  ["'@/a': mode => 4755", "'4755'"],
  ["'@/a': mode => 644", "'644'"],
  ["'@/a': mode => 'u+x'", "octal digits"],
  ["'@/a': mode => '0648'", "octal digits"],
  ["'a':", "absolute path"],
  ["'@/a/':", "ensure => 'directory'"],
  ["'@/../a':", "absolute path"],
  ["'@/a': ensure => 'exists'", "'directory'"],
  ["'@/a': content => 'x', source => 'y'", "not both"],
  ["'@/a': source => 'missing'", "missing"],
  ["'@/a': ensure => 'directory', content => 'x'", "regular file"],
  ["'@/a': ensure => 'link'", "needs a target"],
  ["'@/a': ensure => 'link', target => 'b', mode => '0644'", "no mode"],
  ["'@/a': target => 'b'", "ensure => 'link'"],
  ["'@/a': purge => true", "ensure => 'directory'"],
  ["'@/a': owner => ''", "empty"],
  ["'@/a': validate => 'nginx -t'", "validate"],
])("file { %s } is a mistake on the user's line", async (declaration, words) => {
  const { message, suggestion, place } = await new Sandbox().diagnostic(`file { ${declaration} }`);
  expect(`${message} ${suggestion}`).toContain(words);
  expect(place).toMatchObject({ file: "site.ms", line: 2 });
});

test("an empty directory is removed without force", async () => {
  const box = new Sandbox();
  mkdirSync(box.path("d"));
  await box.converge(`file { '@/d': ensure => 'absent' }`);
  expect(box.list()).toEqual([]);
});
