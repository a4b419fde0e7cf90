import { expect, test } from "vitest";
import { sha256 } from "../../shared/protocol/hash.ts";
import { MOSA } from "../support/cli.ts";
import { downloadedRepository } from "../support/debian-packages.ts";
import { describeOnHosts } from "../support/throwaway-host.ts";
import { sharedServer } from "../types/server.ts";

describeOnHosts(
  "archive",
  () => {
    const server = sharedServer(() => server.sh("mkdir /www"));
    const sh = (script) => server.sh(script);

    /** Makes /www/NAME.tgz of what the script leaves in an empty directory, with `./` before each path. */
    const pack = (name, script) =>
      sh(`cd "$(mktemp -d)"; chmod 755 .; ${script}; tar --create --gzip --file /www/${name}.tgz .`);
    const archive = (directory, name, more = "") =>
      `archive { '${directory} ${name}': directory => '${directory}', path => '/www/${name}.tgz', ${more} }`;
    const absent = (directory, name) => archive(directory, name, "ensure => 'absent'");
    /** One declaration, whatever its file is. */
    const single = (directory, name, more = "") =>
      `archive { '${directory}': path => '/www/${name}.tgz', ${more} }`;
    const listing = (directory) =>
      sh(
        `cd ${directory}; find . -mindepth 1 ! -name '.mosa-archive-????????' -printf '%P\\n' | sort | xargs`,
      );
    const failure = async (declarations) => {
      const run = await server.apply(declarations);
      expect(run.state).toBe("failed");
      return run.problems;
    };
    const firstRelease = async (directory, name, origin) => {
      const receipt = `${directory}/.mosa-archive-${sha256(directory).slice(0, 8)}`;
      await sh(`mkdir -p ${directory}; tar -C ${directory} -xf /www/${name}.tgz
        echo "$(sha256sum < /www/${name}.tgz | cut -c-64) ${origin}" > ${receipt}`);
    };

    test("a link to a directory stays, even /lib, and the files go through it", async () => {
      await pack("system", "mkdir -p lib/tool; echo 1 > lib/tool/data");
      await server.converge(archive("/", "system"));
      expect(await sh("readlink /lib; cat /usr/lib/tool/data")).toBe("usr/lib\n1");
      await server.converge(absent("/", "system"));
      expect(await sh("readlink /lib; ls -d /usr/lib/tool /.mosa* 2> /dev/null || true")).toBe("usr/lib");
    });

    test.each([
      ["ln -s /usr/lib it", "echo > it", "is a link to a directory"],
      ["ln -s /usr/lib it", "ln -s /etc it", "is a link to a directory"],
      ["ln -s /unmounted it", "mkdir it", "is not a directory"],
      ["echo mine > it", "mkdir it", "is not a directory"],
      ["mkdir it; echo mine > it/data", "echo > it", "is a directory with files in it"],
      ["mkfifo it", "echo > it", "a FIFO"],
      ["ln -s /etc it; chown -h nobody it", "mkdir it; echo > it/taken", "refusing to follow the link"],
    ])("after `%s`, an archive of `%s` changes nothing", async (there, packed, message) => {
      const directory = await sh(`cd "$(mktemp -d /opt/XXXXXX)"; ${there}; pwd`);
      const state = () => sh(`find ${directory} -mindepth 1 -printf '%P %y %l %s\\n'`);
      const before = await state();
      await pack("clash", `echo > first; ${packed}`);
      expect(await failure(archive(directory, "clash"))).toContain(message);
      expect(await state()).toBe(before);
    });

    test("directories that were there keep their mode and owner, and pass on their group", async () => {
      await sh("mkdir -m 1777 /opt/open; install -d -m 2770 -o daemon -g staff /opt/open/team");
      await pack("dot", "mkdir -m 700 team own; echo > team/file");
      await server.converge(archive("/opt/open", "dot"));
      expect(await sh("cd /opt/open; stat -c '%a %U %G' . team team/file own")).toBe(
        "1777 root root\n2770 daemon staff\n644 root staff\n700 root root",
      );
    });

    test("links, hard links, FIFOs, times and odd names arrive, and a running program is replaced", async () => {
      const script = `cp /bin/sleep run; ln run again; ln -s nowhere link; mkfifo pipe; mkdir -m 555 fixed
        mkdir $'caf\\xe9'; echo > $'caf\\xe9/new\\nline'; echo > 'back\\slash'; touch -d @1000000000 run`;
      await pack("odd", script);
      await server.converge(single("/opt/odd", "odd"));
      expect(await sh("cd /opt/odd; stat -c '%h %Y' again; readlink link; stat -c %A pipe fixed")).toBe(
        "2 1000000000\nnowhere\nprw-r--r--\ndr-xr-xr-x",
      );
      await sh("/opt/odd/run 60 > /dev/null 2>&1 & cd /opt/odd; rm 'back\\slash' $'caf\\xe9/new\\nline'");
      await server.converge(single("/opt/odd", "odd", "force => true"));
      await pack("odd", `${script}; echo > more`);
      await server.converge(single("/opt/odd", "odd"));
      await server.converge(single("/opt/odd", "odd", "ensure => 'absent'"));
      expect(await server.exists("/opt/odd")).toBe(false);
    });

    test("versions 1, 2 and 1 again, under two names, end with version 1", async () => {
      for (const version of [1, 2])
        await pack(
          `v${version}`,
          `mkdir ${version}; ln -s ${version} now; echo ${version} > version; touch -d @0 version`,
        );
      for (const version of [1, 2, 1]) {
        await server.converge(archive("/opt/back", `v${version}`));
        expect(await sh("cd /opt/back; cat version; readlink now")).toBe(`${version}\n${version}`);
      }
    });

    test("version 1 comes back also if the first release unpacked it", async () => {
      await firstRelease("/opt/older", "v1", "created");
      await server.converge(archive("/opt/older", "v2"));
      await server.converge(single("/opt/older", "v1"));
      expect(await sh("cd /opt/older; cat version; readlink now")).toBe("1\n1");
    });

    test("a new version may turn a file, a link or a directory into another kind", async () => {
      await sh("mkdir /opt/outside");
      await pack("kinds-1", "echo > a; ln -s /opt/outside b; mkdir c; echo > c/file; echo > old");
      await pack("kinds-2", "mkdir a b; echo > a/file; echo > b/file; ln -s a c");
      await server.converge(single("/opt/kinds", "kinds-1"));
      await server.converge(single("/opt/kinds", "kinds-2"));
      expect(await listing("/opt/kinds")).toBe("a a/file b b/file c old");
      expect(await listing("/opt/outside")).toBe("");
      await server.converge(single("/opt/kinds", "kinds-2", "ensure => 'absent'"));
      expect(await server.exists("/opt/kinds")).toBe(false);
    });

    test("and so may the old version, under its own name", async () => {
      await pack("turn-1", "echo > a; mkdir c; echo > c/file");
      await pack("turn-2", "mkdir a; echo > a/file; echo > c");
      for (const version of [1, 2, 1]) await server.converge(archive("/opt/turn", `turn-${version}`));
      expect(await listing("/opt/turn")).toBe("a c c/file");
    });

    test("one archive does not write through a link that another has brought", async () => {
      await pack("bridge", "ln -s /etc out");
      await pack("crossing", "mkdir out; echo > out/taken");
      await server.converge(archive("/opt/bridge", "bridge"));
      expect(await failure(archive("/opt/bridge", "crossing"))).toContain("another archive's link to /etc");
    });

    test("another strip moves the files, and one that is too high is an error", async () => {
      await pack("deep", "mkdir top; echo > top/file");
      await server.converge(single("/opt/strip", "deep"));
      expect(await server.drift(single("/opt/strip", "deep", "strip => 2"))).toEqual(["strip: 0 → 2"]);
      await server.converge(single("/opt/strip", "deep", "strip => 2"));
      expect(await failure(single("/opt/strip", "deep", "strip => 3"))).toContain("leaves nothing");
      expect(await listing("/opt/strip")).toBe("file");
    });

    test.each(["echo text | gzip", "seq 9999 | gzip", "echo '<html>'", "true"])(
      "the output of `%s` is no archive",
      async (command) => {
        await sh(`${command} > /www/plain.tgz`);
        expect(await failure(single("/opt/plain", "plain"))).toMatch(/neither a zip|not look like a tar/);
        expect(await server.exists("/opt/plain")).toBe(false);
      },
    );

    test("an archive of an empty directory is one", async () => {
      await pack("empty", "true");
      await server.converge(single("/opt/empty", "empty"));
    });

    test("with force, what is changed by hand is named and mended, and nothing else is written", async () => {
      await pack("app", "mkdir conf; for name in a b c d conf/app conf/log; do echo 1 > $name; done");
      const app = single("/opt/hand", "app", "force => true, ignore => ['conf/']");
      await server.converge(app);
      await sh("cd /opt/hand; rm a conf/log; echo 2 > b; chmod 666 c; echo 2 > conf/app");
      const untouched = await sh("stat -c %i /opt/hand/d");
      expect(await server.drift(app)).toEqual(["differing: a,b,c → "]);
      await server.converge(app);
      expect(await sh("cd /opt/hand; cat a b conf/*; stat -c %a c; stat -c %i d")).toBe(
        `1\n1\n2\n644\n${untouched}`,
      );
    });

    test("without force, what an exec or the application changes stays, also under a new owner", async () => {
      const policy = (more) => `${single("/opt/live", "app", more)}
        exec { 'chmod 700 a; rm b': cwd => '/opt/live', onlyif => 'test -e /opt/live/b', depends => archive['/opt/live'] }`;
      await server.converge(policy(""));
      await sh("echo data > /opt/live/conf/log");
      expect((await server.apply(policy(""))).state).toBe("unchanged");
      await server.converge(policy("owner => 'nobody'"));
      await sh("chown -R root /opt/live");
      await server.converge(policy("owner => 'nobody'"));
      expect(await sh("cd /opt/live; cat conf/log; stat -c %a a; find * ! -user nobody")).toBe("data\n700");
      expect(await listing("/opt/live")).toBe("a c conf conf/app conf/log d");
    });

    test("without force, it is unpacked again when all its files are gone", async () => {
      const policy = `${single("/opt/gone", "app")}
        file { '/opt/gone/a': content => "2\\n", depends => archive['/opt/gone'] }`;
      await server.converge(policy);
      await sh("rm -r /opt/gone/[b-d]*");
      await server.converge(policy);
      expect(await sh("cd /opt/gone; cat a b conf/log")).toBe("2\n1\n1");
    });

    test("an unpacking that stops halfway is completed, or removed, by the next run", async () => {
      await pack("next", "for name in a b c d; do echo next > $name; done");
      for (const more of ["", "ensure => 'absent'"]) {
        await server.converge(single("/opt/half", "app"));
        await sh("mount --bind /etc/hosts /opt/half/c");
        expect(await failure(single("/opt/half", "next"))).toContain("cannot unpack /opt/half/c");
        await sh("umount /opt/half/c");
        await server.converge(single("/opt/half", "next", more));
        expect(await sh("cat /opt/half/[a-d] 2> /dev/null | xargs || true")).toBe(
          more ? "" : "next next next next",
        );
      }
      expect(await server.exists("/opt/half")).toBe(false);
    });

    test("what other declarations manage in its directory is theirs", async () => {
      const after = "depends => archive['/opt/managed']";
      const policy = `${single("/opt/managed", "app", "force => true")}
        file { '/opt/managed/a': content => "2\\n", ${after} }
        line { 'b': path => '/opt/managed/b', text => '2', ${after} }
        file { '/opt/managed/conf': ensure => 'absent', force => true, ${after} }`;
      await server.converge(policy);
      await sh("rm /opt/managed/c");
      expect(await server.converge(policy)).toEqual(["unpack archive /opt/managed"]);
      expect(await sh("cd /opt/managed; cat *")).toBe("2\n1\n2\n1\n1");
    });

    test("a purge leaves its files, in its directory and below", async () => {
      const policy = `${single("/opt/purged", "app")}
        file { '/opt/purged': ensure => 'directory', purge => true }
        file { '/opt/purged/conf': ensure => 'directory', purge => true }`;
      await server.converge(policy);
      await sh("cd /opt/purged; touch stray conf/stray");
      await server.converge(policy);
      expect(await listing("/opt/purged")).toBe("a b c conf conf/app conf/log d");
    });

    test("two archives share a directory and a file, and each is removed alone", async () => {
      await pack("one", "mkdir bin; echo > bin/one; echo one > LICENSE");
      await pack("two", "mkdir bin; echo > bin/two; echo second > LICENSE");
      const [one, two] = [archive("/opt/both", "one"), archive("/opt/both", "two")];
      await server.converge(one + two);
      await sh("rm /opt/both/LICENSE");
      await server.converge(
        archive("/opt/both", "one", "force => true") + archive("/opt/both", "two", "force => true"),
      );
      expect(await sh("cat /opt/both/LICENSE")).toBe("second");
      await server.converge(one + absent("/opt/both", "two"));
      expect(await listing("/opt/both")).toBe("LICENSE bin bin/one");
      expect(await sh("cat /opt/both/LICENSE")).toBe("one");
      await server.converge(one + two);
      await server.converge(absent("/opt/both", "one") + two);
      expect(await listing("/opt/both")).toBe("LICENSE bin bin/two");
      await server.converge(absent("/opt/both", "two"));
      expect(await server.exists("/opt/both")).toBe(false);
    });

    test("an archive within another's directory outlives it", async () => {
      const inner = archive("/opt/outer/bin", "two");
      await server.converge(archive("/opt/outer", "one") + inner);
      await server.converge(absent("/opt/outer", "one") + inner);
      expect(await listing("/opt/outer")).toBe("bin bin/LICENSE bin/bin bin/bin/two");
    });

    test("removal leaves, and names, what was there before, was added or was edited", async () => {
      await sh("mkdir /opt/used; echo mine > /opt/used/a");
      await server.converge(archive("/opt/used", "app"));
      await sh("cd /opt/used; echo mine > b; echo mine > conf/added");
      const { steps } = await server.apply(absent("/opt/used", "app"));
      expect(steps).toMatchObject([{ state: "changed", output: expect.stringContaining(": a, b\n") }]);
      expect(await listing("/opt/used")).toBe("a b conf conf/added");
    });

    test("an owner gets the files that are there, and none that it could not write", async () => {
      await server.converge(single("/opt/given", "app"));
      await server.converge(single("/opt/given", "app", "owner => 'nobody'"));
      expect(await sh("find /opt/given ! -user nobody ! -name '.mosa*'")).toBe("");
      await sh("mkdir /opt/closed; mkdir -m 1777 /opt/sticky; echo mine > /opt/sticky/b");
      expect(await failure(single("/opt/closed", "app", "owner => 'nobody'"))).toContain("cannot write to");
      expect(await failure(single("/opt/sticky", "app", "owner => 'nobody'"))).toContain("cannot replace");
      expect(await sh("ls -A /opt/closed; ls -A /opt/sticky")).toBe("b");
    });

    test("a zip may have backslashes, a top directory to strip and a pattern in its name", async () => {
      await sh(`cd "$(mktemp -d)"; mkdir -p TOP/SUB; echo 1 > TOP/SUB/FILE; zip -qr -k windows.zip TOP
        LC_ALL=C sed 's,TOP/SUB/,TOP\\\\SUB\\\\,g; s,TOP/,TOP\\\\,g' windows.zip > '/www/app[1].zip'
        zip -qj /www/app1.zip /etc/hosts
        zip -qj -P word /www/locked.zip /etc/hosts; zip -qj /www/locked.zip /etc/passwd`);
      await server.converge("archive { '/opt/zip': path => '/www/app[1].zip', strip => 1 }");
      expect(await listing("/opt/zip")).toBe("SUB SUB/FILE");
      expect(await failure("archive { '/opt/locked': path => '/www/locked.zip' }")).toContain("unzip exited");
    });

    test("BusyBox's tar and unzip will do", async () => {
      const repository = await downloadedRepository(["busybox"]);
      await sh(
        `dpkg-deb --extract ${repository}/0.deb /box; cd /box/bin; ln -s busybox tar; ln -s busybox unzip`,
      );
      await server.converge(
        `${single("/opt/box", "deep", "strip => 2, owner => 'nobody'")} ${single("/opt/box-app", "app")}
        archive { '/opt/box-zip': path => '/www/app1.zip' }`,
        { PATH: "/box/bin" },
      );
      expect(await sh("cd /opt; ls box box-app/conf box-zip | xargs")).toBe(
        "box: file box-app/conf: app log box-zip: hosts",
      );
    });

    test("a user who is not root can unpack a read-only directory", async () => {
      await pack("fixed", "mkdir in; echo > in/file; chmod 555 in");
      await sh("install -d -o nobody /opt/user");
      const apply = async (declaration) => {
        await server.host.write({ "/opt/user/policy/site.ms": `node default { ${declaration} }` });
        await sh(`setpriv --reuid=nobody --clear-groups --regid=nogroup \\
          ${process.execPath} ${MOSA} apply /opt/user/policy --state /opt/user/state`);
      };
      await apply(single("/opt/user/app", "fixed"));
      expect(await sh("stat -c %a /opt/user/app/in; ls -A /opt/user/app | wc -l")).toBe("555\n2");
    });

    test("what the first release unpacked is left as it is, and is never removed with another's files", async () => {
      await firstRelease("/opt/first", "v1", "created");
      expect(await server.plan(single("/opt/first", "v1"))).toEqual([]);
      const purge = "file { '/opt/first': ensure => 'directory', purge => true }";
      expect(await failure(single("/opt/first", "v1") + purge)).toContain("did not record its files");
      await server.converge(archive("/opt/first", "one"));
      expect(await failure(single("/opt/first", "v1", "ensure => 'absent'"))).toContain("another archive");
      await server.converge(single("/opt/first", "v2"));
      expect(await sh("readlink /opt/first/now")).toBe("2");

      await firstRelease("/opt/made", "v1", "created");
      await server.converge(single("/opt/made", "v1", "ensure => 'absent'"));
      expect(await server.exists("/opt/made")).toBe(false);
      await firstRelease("/opt/found", "v1", "shared");
      expect(await failure(single("/opt/found", "v1", "ensure => 'absent'"))).toContain("was there before");
    });
  },
  ["unzip", "zip"],
);
