import { describe, expect, test } from "vitest";
import { describeOnHosts } from "../support/throwaway-host.ts";
import { until } from "../support/until.ts";
import { sharedServer } from "../types/server.ts";
import { publicKey, startSshd } from "./daemons.ts";

const withKey = (name: string, more = "") =>
  `user { '${name}': ssh_keys => [${publicKey("laptop")}], ${more} }`;

describeOnHosts(
  "accounts on a host",
  () => {
    const server = sharedServer(startSshd);
    const logIn = (name: string, key = "") => server.sh(`ssh-as ${name} ${key}`);

    /** Gives a new user a working key, and then runs a script in its home. */
    async function userAfter(script: string) {
      const name = await server.sh("echo user$(wc -l < /etc/passwd)");
      await server.sh(`useradd --create-home --home-dir /srv/${name}/home ${name}; cd ~${name}; export USER=${name}
        install -d -o $USER -g $USER -m 700 .ssh; install -o $USER -g $USER -m 600 /opt/keys/laptop.pub .ssh/authorized_keys
        ${script}`);
      return name;
    }

    describe("ssh_keys", () => {
      test.each([
        ["a file of an old uid", "chown 4999 .ssh/authorized_keys"],
        ["a file that only root may read", "chown root .ssh/authorized_keys"],
        ["a file that nobody may read", "chmod 0 .ssh/authorized_keys"],
        ["a byte order mark", String.raw`sed -i '1s/^/\xef\xbb\xbf/' .ssh/authorized_keys`],
        ["a .ssh of another user", "chown nobody .ssh; chmod 755 .ssh"],
        ["a .ssh that only root may enter", "chown root .ssh"],
        ["a .ssh that nobody may enter", "chmod 600 .ssh"],
        ["a linked .ssh that anyone may write", "mv .ssh dotfiles; ln -s dotfiles .ssh; chmod 777 dotfiles"],
        ["a whole home of an old uid", "chown -R 4999:4999 .; chmod 700 ."],
        ["a home that a shared group may write", "chgrp adm .; chmod 775 ."],
        [
          "a home that its group may write, which has a second member",
          "chmod 775 .; usermod -aG $USER games",
        ],
        ["a linked home that anyone may write", "cd ..; mv home disk; ln -s disk home; chmod 777 disk"],
        ["a home that nobody may enter", "chmod 600 ."],
      ])("lets the user in again after %s", async (_, script) => {
        const name = await userAfter(script);
        expect(await logIn(name)).toBe("refused");
        await server.converge(withKey(name));
        expect(await logIn(name)).toBe("in");
      });

      test.each([
        ["root's files that the user may read", "chown -R root .; chmod -R a+rX ."],
        ["a home that only the user's own group may write", "chmod 775 ."],
        ["a directory above the home that anyone may write", "chmod 777 .."],
        ["line ends of Windows", String.raw`sed -i 's/$/\r/' .ssh/authorized_keys`],
        [
          "a closed directory above the home, for a member of its group",
          "chgrp adm ..; chmod 750 ..; usermod -aG adm $USER",
        ],
      ])("leaves alone what sshd accepts: %s", async (_, script) => {
        const name = await userAfter(script);
        expect(await logIn(name)).toBe("in");
        expect(await server.plan(withKey(name))).toEqual([]);
      });

      test("leaves a home alone where StrictModes is off", async () => {
        const name = await userAfter("chgrp adm .; chmod 775 .");
        expect(await server.drift(withKey(name))).toEqual([
          `refusals: /srv/${name}/home is writable by its group → `,
        ]);
        await server.sh("echo 'StrictModes no' > /etc/ssh/sshd_config.d/lax.conf");
        expect(await server.plan(withKey(name))).toEqual([]);
        await server.sh("rm /etc/ssh/sshd_config.d/lax.conf");
      });

      test.each([
        ["a home of another user", "chown games .", "home belongs to uid 5"],
        [
          "a home of root's that anyone may write",
          "chown root .; chmod 1777 .",
          "home is writable by anyone",
        ],
        ["a closed directory above the home", "chmod 700 ..", "is closed to user"],
        [
          "a link into a directory that anyone may write",
          "mkdir -m 777 ../open; mv .ssh ../open; ln -s ../open/.ssh .ssh",
          "open is writable by anyone",
        ],
      ])("fails over %s, which it leaves alone, and still revokes a key", async (_, script, problem) => {
        const name = await userAfter(`cat /opt/keys/phone.pub >> .ssh/authorized_keys; ${script}`);
        const modes = () => server.sh(`stat -c '%u %a' /srv/${name} /srv/${name}/*`);
        const before = await modes();
        expect((await server.apply(withKey(name))).problems).toContain(problem);
        expect(await logIn(name)).toBe("refused");
        expect(await modes()).toBe(before);
        expect(await server.sh(`cut -d' ' -f3 ~${name}/.ssh/authorized_keys`)).toBe("laptop");
        expect((await server.apply(withKey(name))).state).toBe("failed");
      });

      test("does not take the keys of a user whose home it shares", async () => {
        const name = await userAfter("useradd --home-dir $PWD lodger");
        expect((await server.apply(withKey("lodger"))).problems).toContain(`belong to ${name}`);
        expect(await logIn(name)).toBe("in");
      });

      test("a new key leaves the owners and modes that sshd accepts", async () => {
        const name = await userAfter("chown -R root:$USER .ssh; chmod -R g+rX .ssh");
        await server.converge(`user { '${name}': ssh_keys => [${publicKey("phone")}] }`);
        expect([await logIn(name), await logIn(name, "phone")]).toEqual(["refused", "in"]);
        await server.converge(`user { '${name}': ssh_keys => [] }`);
        expect(await server.sh(`cd ~${name}; stat -c '%U %a' .ssh .ssh/*`)).toBe("root 750\nroot 640");
      });

      test("a purge of .ssh leaves the keys, however the home is spelt", async () => {
        await server.converge(`${withKey("slashed", "home => '/srv//slashed/'")}
          file { '/srv/slashed/.ssh': ensure => 'directory', purge => true }`);
        expect(await logIn("slashed")).toBe("in");
      });

      test.each([
        [
          "options",
          String.raw`sed 's/^/Restrict,from="127.0.0.1,::1",command="echo \\"in\\"" /' ed25519.pub`,
          "in",
        ],
        ["an RSA key", "cat rsa.pub", "in"],
        ["an ECDSA key", "cat ecdsa.pub", "in"],
        ["a key that is cut short", "cut -c-76 ed25519.pub", "refused"],
        ["a key that has lost a character", "sed s/.//90 rsa.pub", "refused"],
        ["a key that is broken in two", "sed 's/./& /88' rsa.pub", "refused"],
        ["a key under another type's name", "sed s/ssh-ed25519/ssh-rsa/ ed25519.pub", "refused"],
        ["a mistyped option", `sed 's/^/form="127.0.0.1" /' ed25519.pub`, "refused"],
        ["an option without quotes", "sed 's/^/from=127.0.0.1 /' ed25519.pub", "refused"],
        ["a space between options", "sed 's/^/no-pty, no-user-rc /' ed25519.pub", "refused"],
      ])("warns of a line only if sshd refuses it: %s", async (_, print, login) => {
        const name = await userAfter(`cd /opt/keys; type=${/(\w+)\.pub/.exec(print)[1]}
          [ -e $type ] || ssh-keygen -q -t $type -N '' -f $type; cp $type tried; ${print} > /policy/tried.pub`);
        await server.converge(`user { '${name}': ssh_keys => [to_string(source('tried.pub'))] }`);
        expect(await logIn(name, "tried")).toBe(login);
        const { stdout, stderr } = await server.host.mosa(["plan", "/policy"]);
        expect((stdout + stderr).includes("sshd will ignore key 1")).toBe(login === "refused");
      });

      test("names the keys after a run in which a file gave the home a mode that sshd refuses", async () => {
        await server.apply(`${withKey("sharer")}
          file { '/home/sharer': ensure => 'directory', owner => 'sharer', group => 'adm', mode => '0775' }`);
        const { stdout, stderr } = await server.host.mosa(["apply", "/policy"]);
        expect(await logIn("sharer")).toBe("refused");
        expect(stdout + stderr).toMatch(/not as declared[^]*\/home\/sharer is writable by its group/i);
      });

      test("moves keys out of authorized_keys2", async () => {
        const name = await userAfter("mv .ssh/authorized_keys{,2}");
        await server.converge(withKey(name));
        expect(await server.sh(`ls ~${name}/.ssh`)).toBe("authorized_keys");
      });
    });

    describe("ids and homes", () => {
      test("a user that returns with another uid gets into its old home", async () => {
        await server.converge(withKey("returner", "uid => 4100"));
        await server.converge("user { 'returner': ensure => 'absent' }");
        await server.converge(withKey("returner", "uid => 4101"));
        expect(await logIn("returner")).toBe("in");
      });

      test("a new uid and a new home at once leave no file to the old uid", async () => {
        await server.converge(withKey("mover", "uid => 4110"));
        await server.converge(withKey("mover", "uid => 4111, home => '/srv/moved'"));
        expect(await server.sh("find /home/mover /srv/moved ! -user mover")).toBe("");
        expect(await logIn("mover")).toBe("in");
      });

      test("a group's new gid reaches its users in one run", async () => {
        const policy = (gid) => `${withKey("member", `gid => ${gid}`)} group { 'crew': gid => ${gid} }`;
        await server.converge(policy(4120));
        await server.converge(policy(4121));
        expect(await server.sh("id -g member; ssh-as member")).toBe("4121\nin");
      });

      test("an account with no declared id does not take one that is declared", async () => {
        await server.sh("useradd --uid 5000 last; groupadd --gid 6000 top; useradd --system --uid 500 low");
        await server.converge(`
          user { 'any': } user { 'anyd': system => true } group { 'some': }
          user { 'fixed': uid => 5001 } user { 'fixedd': uid => 499 } group { 'exact': gid => 6001 }`);
        expect(await server.sh("id -u fixed; id -u fixedd; getent group exact")).toBe(
          "5001\n499\nexact:x:6001:",
        );
      });

      test("a uid passes from a user that is removed to a new one in one run", async () => {
        await server.converge("user { 'leaver': uid => 4140 }");
        await server.converge(
          "user { 'heir': uid => 4140 } user { 'leaver': uid => 4140, ensure => 'absent' }",
        );
        expect(await server.sh("id -un 4140")).toBe("heir");
      });

      test("/nonexistent is made neither for a new user nor for one that moves there", async () => {
        await server.sh("useradd evicted");
        await server.converge("user { ['unhoused', 'evicted']: home => '/nonexistent' }");
        expect(await server.exists("/nonexistent")).toBe(false);
      });

      test("the home that a system user gets for its keys comes before the files in it", async () => {
        await server.converge(`file { '/home/robot/bin/tool': content => '', parents => true }
          ${withKey("robot", "system => true")}`);
        expect(await server.sh("stat -c %U ~robot; ssh-as robot")).toBe("robot\nin");
      });

      test("a policy's own order comes before that", async () => {
        expect(
          await server.converge("user { 'late': uid => 7000, depends => user['early'] } user { 'early': }"),
        ).toEqual(["set up user early", "set up user late"]);
      });

      test("a home that could not be made is made by the next run, with its skeleton", async () => {
        const policy = "user { 'patient': } group { 'patient': gid => 4130 }";
        await server.sh("touch /etc/skel/settings; mount -t tmpfs -o ro none /home");
        expect((await server.apply(policy)).state).toBe("failed");
        await server.sh("umount /home; getent group patient");
        await server.converge(policy);
        expect(await server.sh("stat -c %U:%g ~patient/settings")).toBe("patient:4130");
      });

      test("a missing home is made only where the policy speaks of it", async () => {
        await server.sh("useradd roamer");
        expect(await server.plan("user { 'roamer': } user { 'nobody': home => '/nonexistent' }")).toEqual([]);
        await server.converge("user { 'roamer': create_home => true }");
        expect(await server.sh("stat -c %U ~roamer")).toBe("roamer");
      });

      test("a password in /etc/passwd is seen, and no hash is written there", async () => {
        const policy = "user { 'exposed': password => '$6$salt$hash' }";
        await server.converge(policy);
        await server.sh("sed -i s/^exposed:x:/exposed::/ /etc/passwd");
        expect((await server.apply(policy)).problems).toContain("run pwconv");
        await server.sh("pwconv");
        await server.converge(policy);
        expect(await server.sh("getent passwd exposed | cut -d: -f2")).toBe("x");
      });
    });

    describe("remove_home", () => {
      const removal = (name: string) => `user { '${name}': ensure => 'absent', remove_home => true }`;

      test.each([
        ["is shared", "useradd --home-dir $PWD/ twin", "holds the home of twin"],
        ["holds another", "useradd --create-home --home-dir $PWD/in inner", "holds the home of inner"],
        [
          "is another's through a link",
          "ln -s home ../alias; useradd -d ${PWD%/*}/alias alias",
          "home of alias",
        ],
        ["is another user's", "chown root .", "belongs to uid 0"],
        ["is a link", "cd ..; mv home disk; ln -s disk home; chown -h $USER home", "is a link to disk"],
        ["is a mount point", "mount --bind . .", "is a mount point"],
        [
          "has a mount in it",
          "mkdir ../data m; touch ../data/precious; mount --bind ../data m",
          "is mounted on",
        ],
      ])("changes nothing if the home %s", async (_, script, problem) => {
        const name = await userAfter(script);
        const state = () => server.sh(`getent passwd ${name} || :; find /srv/${name}`);
        const before = await state();
        const { problems } = await server.apply(removal(name));
        expect(await state()).toBe(before);
        expect(problems).toContain(problem);
      });

      test("a home that could not be removed is removed by the next run", async () => {
        const name = await userAfter("mount --bind -o ro .. ..");
        expect((await server.apply(removal(name))).state).toBe("failed");
        await server.sh(`umount /srv/${name}`);
        await server.converge(removal(name));
        expect(await server.sh(`getent passwd ${name} || ls /srv/${name}`)).toBe("");
      });

      test("the home of a user with a running process stays", async () => {
        const name = await userAfter("");
        const pid = await server.sh(`setpriv --reuid=${name} sleep 1d &> /dev/null & echo $!`);
        await until("it runs as the user", () => server.sh(`pgrep -u ${name} || :`));
        expect((await server.apply(removal(name))).problems).toContain(`used by process ${pid}`);
        expect(await logIn(name)).toBe("in");
        await server.sh(`kill ${pid}`);
      });

      test("follows no link out of the home, and does not mind a missing one", async () => {
        const linked = await userAfter("mkdir ../data; touch ../data/precious; ln -s ../data link");
        const homeless = await userAfter("rm -r $PWD");
        await server.converge(removal(linked) + removal(homeless));
        expect(await server.sh(`cd /srv/${linked}; find -mindepth 1`)).toBe("./data\n./data/precious");
      });
    });
  },
  ["apt-get", "ssh"],
);
