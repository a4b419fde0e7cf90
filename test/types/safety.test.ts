import { expect, test } from "vitest";
import { sha256 } from "../../shared/protocol/hash.ts";
import { MOSA } from "../support/cli.ts";
import { describeOnHosts } from "../support/throwaway-host.ts";
import { until } from "../support/until.ts";
import { sharedServer } from "./server.ts";

/** `escape.tar` and `escape.zip` hold `../escaped`, and `setuid.tar` holds a setuid program. */
const MAKE_ARCHIVES = `
  mkdir /www /build && cd /build
  echo outside > escaped && tar --create --absolute-names --transform 's,^,../,' --file /www/escape.tar escaped
  git init --quiet && git add escaped && git archive --prefix=../ --output /www/escape.zip $(git write-tree)
  install --mode=4777 /dev/null tool && tar --create --file /www/setuid.tar tool`;

const WEB_SERVER = `http.createServer(({ url }, reply) => reply.end(fs.readFileSync("/www" + url))).listen(80)`;

describeOnHosts(
  "an archive",
  () => {
    const server = sharedServer(async () => {
      await server.sh(MAKE_ARCHIVES);
      server.host.spawn(["node", "-e", WEB_SERVER]);
      await until("the web server answers", () => server.sh("curl --silent --fail localhost/setuid.tar"));
    });
    const URL = "url => 'http://localhost/setuid.tar'";

    test.each([URL, "path => '/www/setuid.tar'"])(
      "with another checksum is not unpacked (%s)",
      async (source) => {
        const run = await server.apply(`archive { '/opt/wrong': ${source}, sha256 => '${sha256("other")}' }`);
        expect(await server.exists("/opt/wrong")).toBe(false);
        expect(run.problems).toContain(`not ${sha256("other")}`);
      },
    );

    test.each(["tar", "zip"])("writes nothing outside its directory (%s)", async (format) => {
      await server.sh(`mkdir -p /opt/${format}/inside`);
      await server.apply(`archive { '/opt/${format}/inside': path => '/www/escape.${format}' }`);
      expect(await server.sh(`ls -A /opt/${format}`)).toBe("inside");
    });

    test("that root unpacks brings no setuid or world-writable file", async () => {
      await server.converge("archive { '/opt/setuid': path => '/www/setuid.tar' }");
      expect(await server.sh("stat --format=%a /opt/setuid/tool")).toBe("755");
    });

    test("that was downloaded can be read only by the user who unpacks it", async () => {
      const checksum = await server.sh("sha256sum < /www/setuid.tar | cut -c-64");
      // This tar looks at the download while it exists.
      await server.host.write({
        "/spy/tar": `#!/bin/sh\nstat --format='%U %a' /var/tmp/mosa-*/download\nexec /bin/tar "$@"\n`,
      });
      await server.sh("chmod +x /spy/tar");
      const { steps } = await server.apply(
        `archive { '/opt/owned': ${URL}, sha256 => '${checksum}', owner => 'nobody' }`,
        { PATH: "/spy" },
      );
      expect(steps).toMatchObject([{ state: "changed", output: "nobody 400\n" }]);
    });
  },
  ["curl", "git", "unzip"],
);

describeOnHosts(
  "a run as root",
  () => {
    const server = sharedServer();

    test("removes no file of another file system, even by force", async () => {
      await server.sh("mkdir -p /old/volume; mount -t tmpfs tmpfs /old/volume; echo data > /old/volume/kept");
      const run = await server.apply("file { '/old': ensure => 'absent', force => true }");
      expect(await server.host.read("/old/volume/kept")).toBe("data\n");
      expect(run.problems).toContain("refusing to remove /old: something is mounted on /old/volume");
    });

    test("creates a file's replacement closed to others, since a reader keeps what it has opened", async () => {
      await server.host.write({
        "/traced/site.ms": "node default { file { '/etc/key': content => 'x', mode => '0600' } }",
      });
      await server.sh(`strace -f -y -o /trace -e trace=open,openat node ${MOSA} apply /traced`);
      expect(await server.sh("grep 'O_CREAT.*</etc/' /trace")).toMatch(/^.*O_EXCL.*, 0600\) = .*$/);
    });

    test("finds no program through a relative entry of its own PATH", async () => {
      await server.sh(
        "mkdir /uploads; printf '#!/bin/sh\\necho planted' > /uploads/id; chmod +x /uploads/id",
      );
      const { steps } = await server.apply("exec { 'id -un': cwd => '/uploads' }", { PATH: ".:/usr/bin" });
      expect(steps).toMatchObject([{ output: "root\n" }]);
    });

    test("takes a node patch only from a file of the step's own user", async () => {
      // The user may not read this file, but may move it, since the directory is theirs.
      await server.sh(`
        install --directory --owner=nobody /spool
        (umask 077; echo '{"normal": {"password": "private"}}' > /spool/of-root)`);
      const run = await server.apply("exec { 'mv /spool/of-root $MOSA_NODE_PATCH': user => 'nobody' }");
      expect(JSON.stringify(run.steps)).not.toContain("private");
      expect(run.problems).toContain("a file that is not its own");
    });

    test("follows no link in place of a node patch", async () => {
      await server.host.write({ "/etc/private.json": '{"normal": {"password": "private"}}' });
      const run = await server.apply("exec { 'ln -s /etc/private.json $MOSA_NODE_PATCH': }");
      expect(run.steps).toMatchObject([{ state: "failed" }]);
      expect(run.steps[0].patch).toBeUndefined();
    });

    test("stores no secret from the patch of a step that outlived the run", async () => {
      await server.host.write({
        "/secrets.json": '{"key": "marked-secret"}',
        "/crash/step.sh": `
          echo "{\\"normal\\": {\\"key\\": \\"$KEY\\"}}" > $MOSA_NODE_PATCH
          kill -KILL $(ls /crash-state/locks | cut -d . -f 1)`,
        "/crash/site.ms": "node default { exec { 'sh /crash/step.sh': env => { 'KEY' => secret('key') } } }",
        "/empty/site.ms": "node default {}",
      });
      await server.host.mosa(["apply", "/crash", "--state", "/crash-state", "--secrets", "/secrets.json"]);
      await until("the next run has the lock", () =>
        server.sh(`node ${MOSA} apply /empty --state /crash-state`),
      );
      const stored = await server.sh("find /crash-state -type f -exec cat {} +");
      expect(stored).not.toContain("marked-secret");
      expect(stored).toContain("its node patch is dropped");
    });

    test("is kept out by a lock only while the very process that took it lives", async () => {
      const boot = await server.sh("cat /proc/sys/kernel/random/boot_id");
      const started = Number(await server.sh("cut -d ' ' -f 22 /proc/1/stat"));
      const exitWithLock = async (name) => {
        await server.host.write({
          [`/state-${name}/locks/${name}`]: "",
          "/empty/site.ms": "node default {}",
        });
        return (await server.host.mosa(["apply", "/empty", "--state", `/state-${name}`])).code;
      };
      const locks = [`1.${started}.${boot}`, `1.${started - 1}.${boot}`, `1.${started}.an-earlier-boot`];
      expect(await Promise.all(locks.map(exitWithLock))).toEqual([1, 0, 0]);
    });
  },
  ["strace", "setpriv"],
);
