import { describe, expect, test } from "vitest";
import { sha256 } from "../../shared/protocol/hash.ts";
import { describeOnHosts } from "../support/throwaway-host.ts";
import { until } from "../support/until.ts";
import { publicKey, startSshd } from "./daemons.ts";
import { applyCleanly, leftBehind, prunedServer } from "./pruned-server.ts";

const LAPTOP = `ssh_keys => [${publicKey("laptop")}]`;
const HASH = "$6$salt$mosas";

describeOnHosts(
  "pruning accounts",
  () => {
    const server = prunedServer(startSshd);
    const logIn = (name: string, key = "") => server.sh(`ssh-as ${name} ${key}`);
    const accounts = () => server.sh("cat /etc/passwd /etc/group /etc/gshadow; cut -d: -f1,2 /etc/shadow");
    const groupsOf = (name: string) => server.sh(`id -Gn ${name} | xargs -n1 | sort | xargs`);
    const addByHand = (name: string, flags = "") =>
      server.sh(`useradd --create-home ${flags} ${name}; cd ~${name}; install -d -o ${name} -m 700 .ssh
        (echo '# by hand'; cat /opt/keys/phone.pub) > .ssh/authorized_keys; chown ${name} .ssh/authorized_keys`);

    describe("a user that Mosa added", () => {
      test("goes with its group, processes and keys, whatever it has changed, and its home stays", async () => {
        const before = await accounts();
        await server.converge(
          `group { 'ops': } user { 'ada': groups => ['ops', 'adm'], password => '${HASH}', ${LAPTOP} }`,
        );
        expect(await logIn("ada")).toBe("in");
        await server.sh(`usermod -s /bin/bash -p '$6$salt$hers' ada; echo notes > ~ada/notes
          sed -i 's/ laptop$/ renamed/' ~ada/.ssh/authorized_keys`);
        const shell = server.host.spawn([
          "setpriv",
          "--reuid=ada",
          "sh",
          "-c",
          "trap '' TERM; echo; read -r _",
        ]);
        await new Promise((resolve) => shell.stdout.once("data", resolve));
        const uid = await server.sh("id -u ada");

        expect(await server.converge("")).toEqual([
          "restore the SSH keys of ada",
          "remove user ada",
          "remove group ops",
        ]);
        expect(await accounts()).toBe(before);
        await until(
          "the shell has ended",
          async () => (await server.host.run(["pgrep", "-u", uid])).code === 1,
        );
        expect(await server.sh("cat /home/ada/notes")).toBe("notes");
        expect(await server.exists("/home/ada/.ssh")).toBe(false);
        expect(await leftBehind(server)).toEqual([]);
      });

      test("loses its keys even if somebody has removed the account", async () => {
        await server.converge(`user { 'bea': ${LAPTOP} }`);
        await server.sh("userdel bea");
        await server.converge("");
        await server.sh("useradd --no-create-home bea");
        expect(await logIn("bea")).toBe("refused");
      });

      test.each([
        ["pat", "quin", ""],
        ["rex", "sal", "system => true, create_home => true"],
      ])(
        "leaves its home to no successor, and has it again when it returns: %s",
        async (first, next, more) => {
          const policy = (name: string) => `group { 'staff2': } user { '${name}': ${LAPTOP}, ${more} }`;
          await server.converge(policy(first));
          const ids = await server.sh(`id ${first}`);
          await server.converge(policy(next));
          expect(await server.sh(`stat -c %U:%G /home/${first}`)).toBe("UNKNOWN:UNKNOWN");
          await server.converge(policy(first));
          expect([await server.sh(`id ${first}`), await logIn(first)]).toEqual([ids, "in"]);
          await server.converge("");
        },
      );

      test("stays once the name is another account's", async () => {
        await server.converge("user { 'cy': }");
        await server.sh("userdel cy; useradd --uid 4100 cy");
        await applyCleanly(server, "");
        expect(await server.sh("id -u cy")).toBe("4100");
        expect(await leftBehind(server)).toEqual(["user cy: somebody else has changed it"]);
      });

      test("leaves a group of its name that was there before, or that another is in", async () => {
        await server.sh("groupadd dee");
        const dee = await server.sh("getent group dee");
        await server.converge("user { 'dee': } user { 'eli': }");
        await server.sh("useradd -g eli guest");
        await server.converge("");
        expect(await server.sh("getent passwd dee eli || true; getent group dee")).toBe(dee);
        expect(await server.sh("id -gn guest; stat -c %G /home/dee")).toBe("eli\ndee");
        await server.sh("userdel guest");
        expect(await server.converge("")).toEqual(["remove group eli"]);
      });

      test.each([
        ["dropped", []],
        ["absent first", ["user { 'fay': ensure => 'absent' }"]],
      ])("takes its own group along after it has had another, if it is %s", async (_, policies) => {
        const before = await accounts();
        await server.converge("user { 'fay': }");
        for (const policy of ["user { 'fay': group => 'users' }", ...policies]) await server.converge(policy);
        await server.converge("");
        expect(await accounts()).toBe(before);
      });

      test("gets the defaults of the attributes that are dropped", async () => {
        const inspect = () =>
          server.sh("getent passwd gus | cut -d: -f5-; id -Gn gus; getent shadow gus | cut -d: -f2");
        await server.converge("user { 'gus': }");
        const plain = await inspect();
        await server.converge("");
        await server.converge(`user { 'gus': group => 'users', groups => ['adm'], home => '/srv/gus',
          shell => '/bin/bash', comment => 'Gus', password => '${HASH}', ${LAPTOP} }`);
        await server.converge("user { 'gus': }");
        expect(await inspect()).toBe(plain);
        expect(await server.exists("/srv/gus/.ssh")).toBe(false);
        await server.converge("");
        expect(await server.sh("getent group gus || true")).toBe("");
      });
    });

    describe("a user that was there before", () => {
      test("gets back its attributes, password and keys, and no hash leaves the node", async () => {
        await addByHand("hal", "-G games,mail -p '$6$salt$earlier' -c Hal");
        const inspect = async () => [await accounts(), await server.sh("cat ~hal/.ssh/*")];
        const before = await inspect();
        await server.converge(`user { 'hal': uid => 4200, group => 'users', groups => ['adm', 'mail'], home => '/srv/hal',
          shell => '/bin/bash', comment => '', password => '${HASH}', ${LAPTOP} }`);
        const plan = JSON.stringify(await server.plan(""));
        expect(plan).toContain("restore password of user hal");
        for (const hash of [HASH, "$6$salt$earlier"]) {
          expect(plan).not.toContain(hash);
          expect(plan).not.toContain(sha256(hash));
        }
        await server.converge("");
        expect(await inspect()).toEqual(before);
        expect([await logIn("hal", "phone"), await logIn("hal")]).toEqual(["in", "refused"]);
      });

      test("keeps the keys, groups and shell that others gave it, and loses what Mosa did", async () => {
        await server.sh("groupadd fleeting");
        await addByHand("ida", "-G games,fleeting");
        await server.converge(`user { 'ida': groups => ['adm'], shell => '/bin/bash', ${LAPTOP} }`);
        expect([await logIn("ida", "phone"), await logIn("ida")]).toEqual(["refused", "in"]);
        await server.sh(
          "usermod -aG mail -s /bin/dash ida; groupdel fleeting; cat /opt/keys/host.pub >> ~ida/.ssh/authorized_keys",
        );
        await applyCleanly(server, "");
        expect(await groupsOf("ida")).toBe("games ida mail");
        expect(await server.sh("awk '{ print $NF }' ~ida/.ssh/authorized_keys | xargs")).toBe(
          "hand phone host",
        );
        expect([await logIn("ida", "phone"), await logIn("ida")]).toEqual(["in", "refused"]);
        expect(await leftBehind(server)).toEqual(["shell of user ida: somebody else has changed it"]);
      });

      test("has Mosa's key in neither home after it has moved", async () => {
        await addByHand("jo");
        await server.converge(`user { 'jo': ${LAPTOP} }`);
        await server.converge(`user { 'jo': home => '/srv/jo', ${LAPTOP} }`);
        await server.converge("");
        expect(await server.sh("grep -rl laptop /home/jo /srv/jo || true")).toBe("");
        expect(await logIn("jo", "phone")).toBe("in");
      });

      test("is not made again once it was absent, as the plan says beforehand", async () => {
        await server.sh("useradd kit; groupadd old");
        const policy = "user { 'kit': ensure => 'absent' } group { 'old': ensure => 'absent' }";
        await server.plan(policy);
        expect(
          (await server.host.mosa(["plan", "/policy"])).stdout.match(/cannot be restored/g),
        ).toHaveLength(2);
        await server.converge(policy);
        await applyCleanly(server, "");
        expect(await server.sh("getent passwd kit || getent group old || true")).toBe("");
        expect(await leftBehind(server)).toEqual([
          expect.stringMatching(/user kit.*not made again/),
          expect.stringMatching(/group old/),
        ]);
      });
    });

    describe("a group", () => {
      test("waits for its members", async () => {
        await server.converge("group { 'crew': }");
        await server.sh("useradd -g crew lou");
        await applyCleanly(server, "");
        expect(await leftBehind(server)).toEqual(["group crew: it is needed by lou"]);
        await server.sh("userdel lou");
        expect(await server.converge("")).toEqual(["remove group crew"]);
      });

      test("stays for a user that names it, and goes once that has left it", async () => {
        await server.sh("useradd max");
        const before = await accounts();
        await server.converge("user { 'max': comment => 'Max', shell => '/bin/bash' }");
        await server.converge(
          "group { 'team': } user { 'max': group => 'team', comment => 'Max', shell => '/bin/bash' }",
        );
        expect(
          await server.plan("user { 'max': group => 'team', comment => 'Max', shell => '/bin/bash' }"),
        ).toEqual([]);
        await server.converge("");
        expect(await accounts()).toBe(before);
      });

      test("gets its id back, as does a user, and their declared files follow in the same run", async () => {
        await server.sh("groupadd --gid 4400 staffers; useradd --uid 4400 -g users olga");
        const files = "file { '/srv/hers': owner => 'olga' } file { '/srv/theirs': group => 'staffers' }";
        await server.converge(`group { 'staffers': gid => 4401 } user { 'olga': uid => 4401 } ${files}`);
        await server.converge(files);
        expect(await server.sh("stat -c %u:%g /srv/hers /srv/theirs | xargs")).toBe("4400:0 0:4400");
      });

      test("that was there before gets its gid back", async () => {
        await server.sh("groupadd --gid 4300 legacy; useradd -g legacy ned");
        const before = await accounts();
        await server.converge("group { 'legacy': gid => 4301 }");
        await server.converge("");
        expect(await accounts()).toBe(before);
      });
    });
  },
  ["ssh", "ssh-keygen"],
);
