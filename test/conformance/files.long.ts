import { describe, expect, test } from "vitest";
import { describeOnHosts } from "../support/throwaway-host.ts";
import { sharedServer } from "../types/server.ts";

describeOnHosts("files on a host", () => {
  const server = sharedServer();

  test("what is written in a new user's home comes after the user", async () => {
    await server.sh("echo skeleton > /etc/skel/.settings; tar -cf /skel.tar -C /etc/skel .settings");
    await server.converge(`
      file { '/home/ann/.config/app/conf': content => 'x', parents => true }
      file { '/srv/bob': ensure => 'directory', mode => '0700' }
      line { 'more': path => '/home/cy/.settings' }
      archive { '/home/di/app': path => '/skel.tar' }
      user { ['ann', 'cy', 'di']: }
      user { 'bob': home => '/srv/bob/' }`);
    expect(await server.sh("stat -c %U ~ann ~bob ~cy ~di; cat {~ann,~bob,~cy,~di}/.settings")).toBe(
      "ann\nbob\ncy\ndi\nskeleton\nskeleton\nskeleton\nmore\nskeleton",
    );
  });

  describe("a forced removal", () => {
    test.each([
      ["a bind mount of the same file system below it", "mkdir 'tree/m/a b'; mount --bind data 'tree/m/a b'"],
      ["a bind mount at its own path", "mount --bind data tree"],
      ["a bind-mounted file", "touch tree/m/file; mount --bind data/precious tree/m/file"],
      ["another file system", "mount -t tmpfs none tree/m"],
    ])("deletes nothing if it would meet %s", async (_, mount) => {
      const root = await server.sh(`cd $(mktemp -d); mount -t tmpfs none .; cd $PWD; pwd
        mkdir -p data tree/m; touch data/precious tree/a tree/z; ${mount}`);
      const before = await server.sh(`find ${root}`);
      for (const wanted of ["ensure => 'absent'", "content => 'x'", "ensure => 'link', target => 'x'"]) {
        const run = await server.apply(`file { '${root}/tree': ${wanted}, force => true }`);
        expect(await server.sh(`find ${root}`)).toBe(before);
        expect(run.problems).toMatch(/^refusing to remove \S+tree: .*mount/);
      }
    });

    test("is not held up by a mount that is beside it, or hidden under another", async () => {
      await server.sh(`mkdir -p /hidden/tree/m; mount -t tmpfs none /hidden/tree/m; mount -t tmpfs none /hidden
        mkdir -p /hidden/tree/m /hidden/tree2; mount -t tmpfs none /hidden/tree2`);
      await server.converge("file { '/hidden/tree': ensure => 'absent', force => true }");
      expect(await server.sh("ls /hidden")).toBe("tree2");
    });
  });
});
