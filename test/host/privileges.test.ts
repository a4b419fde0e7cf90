import { afterAll, beforeAll, expect, test } from "vitest";
import { MOSA } from "../support/cli.ts";
import { describeOnHosts, ThrowawayHost } from "../support/throwaway-host.ts";

describeOnHosts(
  "as root, beside other users and mounts",
  () => {
    let host: ThrowawayHost;

    beforeAll(async () => {
      host = await ThrowawayHost.start();
      await host.sh("groupadd extra; useradd -m -G extra app");
    });
    afterAll(() => host.stop());

    const asApp = (script: string) =>
      host.sh(`cd /home/app; setpriv --reuid=app --regid=app --init-groups sh -e`, { stdin: script });

    async function apply(declarations: string, ...flags: string[]) {
      await host.write({ "/policy/site.ms": `node default { ${declarations} }` });
      const { stdout, stderr } = await host.mosa(["apply", "/policy", "--json", ...flags]);
      if (stdout === "") throw new Error(stderr);
      return JSON.parse(stdout).steps;
    }

    test("owners are set, kept when not declared, and a new one inherits no setuid bit", async () => {
      await host.sh(
        "mkdir /own; cd /own; echo x | tee kept taken target; chown app:extra kept taken; chmod 4750 kept taken",
      );
      const policy = `
      file { '/own/kept': content => 'y' }
      file { '/own/taken': content => 'y', owner => 'root' }
      file { '/own/new': owner => 'app', group => 4321, mode => '4755' }
      file { '/own/dir': ensure => 'directory', owner => 'app' }
      file { '/own/link': ensure => 'link', target => 'target', owner => 'app' }`;
      await apply(policy);
      expect(
        await host.sh("cd /own; stat -c '%n %U %g %a' new dir link target; stat -c '%n %U %G %a' kept taken"),
      ).toBe(
        "new app 4321 4755\ndir app 0 755\nlink app 0 777\ntarget root 0 644\nkept app extra 4750\ntaken root extra 750\n",
      );
      expect(await apply(policy)).toEqual([]);
    });

    test("a step and its guard run as their user, with that user's groups, home and PATH", async () => {
      await asApp(
        "mkdir bin; printf '#!/bin/sh\\nid -un >> /home/app/cats; exec /bin/cat' > bin/cat; chmod +x bin/cat",
      );
      const [step] = await apply(`exec { 'id -Gn; echo $HOME; cat; echo {} > $MOSA_NODE_PATCH':
      user => 'app', stdin => 'in', env => { 'PATH' => '/home/app/bin:/usr/bin:/bin' }, onlyif => '[ $(id -un) = app ]' }`);
      expect(step).toMatchObject({ output: "app extra\n/home/app\nin", patch: {} });
      expect(await host.read("/home/app/cats")).toBe("app\n");
    });

    test("a link in a user's directory redirects no write, chmod, chown, edit, removal or purge", async () => {
      await host.sh("mkdir -p /vault/sub; echo private | tee /vault/file /vault/sub/file");
      await asApp(
        "ln -s /vault way; ln -s /vault dir; ln -s /vault purged; for name in written moded edited; do ln -s /vault/file $name; done; mkdir own; ln -s /vault own/on; ln -s own hop",
      );
      const listing = () => host.sh("find /vault -printf '%p %u %m %s %i\\n' | sort");
      const before = await listing();
      const steps = await apply(
        `
      file { '/home/app/way/file': content => 'x' }
      file { '/home/app/way/sub/file': owner => 'app', mode => '0666' }
      file { '/home/app/way/new/file': parents => true }
      file { '/home/app/hop/on/file': ensure => 'absent' }
      file { '/home/app/moded': owner => 'app', mode => '0666' }
      line { 'x': path => '/home/app/edited' }
      file { '/home/app/written': content => 'x', owner => 'app' }
      file { '/home/app/dir': ensure => 'directory', owner => 'app', mode => '0777' }
      file { '/home/app/purged': ensure => 'directory', purge => true }
      file { '/home/app/way/sub': ensure => 'directory', purge => true }`,
        "--diff",
      );
      expect(await listing()).toBe(before);
      expect(JSON.stringify(steps)).not.toContain("private");
      expect(steps[0].reason).toMatch(/^refusing to follow the link \/home\/app\/way: user \d+ controls it/);
      expect(await host.sh("cd /home/app; stat -c %F written dir")).toBe("regular file\ndirectory\n");
    });

    test("a user's link into their own directory is followed", async () => {
      await asApp("mkdir -p releases/1; ln -s releases/1 current");
      await apply(`file { '/home/app/current/conf': content => 'x' }`);
      expect(await host.read("/home/app/releases/1/conf")).toBe("x");
    });

    test("a hard link in a user's directory gives away nothing", async () => {
      await host.sh(
        "echo private > /shadowy; chmod 600 /shadowy; for name in h1 h2 h3; do ln /shadowy /home/app/$name; done",
      );
      const steps = await apply(`
      file { '/home/app/h1': owner => 'app' }
      line { 'x': path => '/home/app/h2' }
      file { '/home/app/h3': content => "private\\n", owner => 'app' }`);
      expect(steps).toMatchObject([{ state: "failed" }, { state: "failed" }, { state: "changed" }]);
      expect(await host.sh("stat -c '%U %a %s' /shadowy")).toBe("root 600 8\n");
    });

    test("a directory that is swapped for a link in the middle of a write does not redirect it", async () => {
      await host.sh("mkdir /elsewhere");
      await asApp("mkdir swapped");
      const swap = 'cd /home/app; cp "$1" /elsewhere; mv swapped moved; ln -s /elsewhere swapped';
      await apply(
        `file { '/home/app/swapped/conf': content => 'x', validate => ['sh', '-c', '${swap}', 'sh', '%'] }`,
      );
      expect([await host.read("/elsewhere/conf"), await host.read("/home/app/moved/conf")]).toEqual([
        undefined,
        "x",
      ]);
    });

    test("a bind-mounted file is written in place", async () => {
      await host.sh(
        "mkdir /bound; cd /bound; echo 'a longer old text' > outer; touch hosts; mount --bind outer hosts",
      );
      await apply(`file { '/bound/hosts': mode => '0640' } line { 'more': path => '/bound/hosts' }`);
      expect(await host.read("/bound/outer")).toBe("a longer old text\nmore\n");
      await apply(`file { '/bound/hosts': content => 'new' }`);
      expect(await host.sh("cd /bound; cat outer; stat -c ' %a' outer; ls -A")).toBe(
        "new 640\nhosts\nouter\n",
      );
    });

    test("a full disk leaves the old file whole, and says why", async () => {
      await host.sh(
        "mkdir /small; mount -t tmpfs -o size=16k none /small; echo old > /small/conf; cat /dev/zero > /small/filler || true",
      );
      const [step] = await apply(`file { '/small/conf': content => 'new' }`);
      expect(step).toMatchObject({
        state: "failed",
        reason: "cannot write /small/conf: no space left on device",
      });
      expect(await host.sh("cat /small/conf; ls -A /small")).toBe("old\nconf\nfiller\n");
    });

    test("no step starts that a full disk keeps out of the journal", async () => {
      await host.sh(
        "mkdir /tiny; mount -t tmpfs -o size=16k none /tiny; cat /dev/zero > /tiny/filler || true",
      );
      const [step] = await apply(`exec { 'touch /unjournalled': }`, "--state", "/tiny/state");
      expect(step.reason).toBe("cannot write the journal in /tiny/state/journal: no space left on device");
      expect(await host.read("/unjournalled")).toBeUndefined();
    });

    test("root's state is in /var/lib/mosa, closed to others", async () => {
      await apply("exec { 'true': }");
      expect(await host.sh("stat -c %a /var/lib/mosa /var/lib/mosa/journal")).toBe("700\n700\n");
    });

    test("an ordinary user plans and applies, with a state directory of their own", async () => {
      await host.write({ "/mine/site.ms": "node default { file { ['/home/app/mine', '/not-mine']: } }" });
      const output = await asApp(
        `export HOME=/home/app; node '${MOSA}' plan /mine; node '${MOSA}' apply /mine || ls .local/state/mosa`,
      );
      expect(output).toMatch(
        /2 to change.*cannot write \/not-mine: permission denied.*1 changed, 1 failed.*journal/s,
      );
    });

    test("a converged run forks nothing for its files", async () => {
      await apply("file { '/quiet': content => 'x', owner => 'app' } line { 'y': path => '/quiet-lines' }");
      const trace = await host.sh(`strace -f -e trace=execve,vfork,fork node '${MOSA}' apply /policy 2>&1`);
      expect([trace.match(/execve\(|fork\(/g), trace.includes("No changes")]).toEqual([["execve("], true]);
    });

    test("writes are on disk before they are renamed, and the rename before success is reported", async () => {
      await host.write({
        "/traced/site.ms": "node default { file { ['/synced-1', '/synced-2']: content => 'x' } }",
      });
      const trace = await host.sh(
        `strace -f -y -o /trace -e trace=fsync,rename,renameat,renameat2,write node '${MOSA}' apply /traced >/dev/null; cat /trace`,
      );
      const events = trace
        .split("\n")
        .flatMap((line) => EVENTS.filter(([, pattern]) => pattern.test(line)).map(([name]) => name));
      expect(events.slice(events.indexOf("journal")).join(" ")).toBe(
        "journal data data rename rename directory journal report",
      );
    });
  },
  ["strace", "setpriv"],
);

const EVENTS = [
  ["journal", /fsync\(\d+<.*\.jsonl>/],
  ["data", /fsync\(\d+<\/\.mosa-/],
  ["rename", /rename.*synced-/],
  ["directory", /fsync\(\d+<\/>/],
  ["report", /write\(1.*Applied/],
] as const;
