import { expect, test } from "vitest";
import { describeOnHosts } from "../support/throwaway-host.ts";
import { AWKWARD, literal, sharedServer } from "./server.ts";

const LAPTOP = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGxhcHRvcA laptop";
const PHONE = `from="10.0.0.0/8" ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIHBob25l ${AWKWARD}`;

describeOnHosts("user and group", () => {
  const server = sharedServer();

  test("a user is created after its groups, mended, and removed before them", async () => {
    const policy = `
      user { 'deploy': uid => 4200, groups => ['ops', 'adm'], shell => '/bin/bash', comment => ${literal(AWKWARD)} }
      group { 'ops': gid => 4300 }`;
    await server.converge(policy);
    expect(await server.sh("getent passwd deploy")).toBe(
      `deploy:x:4200:4200:${AWKWARD}:/home/deploy:/bin/bash`,
    );
    expect(await server.exists("/pwned")).toBe(false);

    await server.sh("usermod --shell /bin/sh --append --groups root deploy; groupmod --gid 4301 ops");
    expect(await server.drift(policy)).toEqual([
      "gid: 4301 → 4300",
      "groups: adm,ops,root → adm,ops",
      "shell: /bin/sh → /bin/bash",
    ]);
    await server.converge(policy);

    await server.converge(
      "group { 'ops': ensure => 'absent' } user { 'deploy': ensure => 'absent', remove_home => true }",
    );
    expect(await server.sh("cat /etc/passwd /etc/group; ls /home")).not.toMatch(/^(deploy|ops)\b/m);
  });

  test("a new primary group, with the old one kept as supplementary, takes one run", async () => {
    await server.sh("useradd mover");
    await server.converge("user { 'mover': group => 'newer', groups => ['mover'] } group { 'newer': }");
    expect(await server.sh("id --name --groups mover")).toBe("newer mover");
  });

  test("what is not declared is kept, and an empty list of groups is a list", async () => {
    await server.sh("useradd --groups adm --shell /bin/dash partial");
    expect(await server.plan("user { 'partial': }")).toEqual([]);
    await server.converge("user { 'partial': groups => [] }");
    expect(await server.sh("id --name --groups partial; getent passwd partial | cut -d: -f7")).toBe(
      "partial\n/bin/dash",
    );
  });

  test("a system user takes the declared group of its name, which outlives it", async () => {
    await server.converge("user { 'daemonic': system => true } group { 'daemonic': system => true }");
    expect(Number(await server.sh("id -u daemonic"))).toBeLessThan(1000);
    expect(Number(await server.sh("id -g daemonic"))).toBeLessThan(1000);
    expect(await server.exists("/home/daemonic")).toBe(false);
    await server.converge("group { 'daemonic': system => true } user { 'daemonic': ensure => 'absent' }");
  });

  test("a new home is made, and the old one stays, as it does on removal", async () => {
    await server.sh("useradd --create-home nomad");
    await server.converge("user { 'nomad': home => '/srv/new home' }");
    expect(await server.sh("stat -c %U /home/nomad '/srv/new home'")).toBe("nomad\nnomad");
    await server.converge("user { 'nomad': ensure => 'absent' }");
    expect(await server.exists("/srv/new home")).toBe(true);
  });

  test("a password is set, and shown nowhere", async () => {
    const policy = "user { 'keyed': password => '$6$salt$secrethash' }";
    await server.converge(policy);
    expect(await server.sh("getent shadow keyed")).toContain(":$6$salt$secrethash:");
    await server.sh("usermod --password '$6$salt$otherhash' keyed");
    const { stdout, stderr } = await server.host.mosa(["apply", "/policy", "--diff"]);
    expect(stdout + stderr).toContain("keyed");
    expect(stdout + stderr).not.toMatch(/secrethash|otherhash/);
    expect(await server.sh("getent shadow keyed")).toContain("secrethash");
  });

  test("a key that is not on the list stops working, wherever sshd would find it", async () => {
    const keys = (...list) => `user { 'remote': ssh_keys => [${list.map(literal).join()}] }`;
    await server.converge(keys(`${LAPTOP}\n`, PHONE));
    expect(await server.sh("cd ~remote; stat -c '%U %a' .ssh .ssh/*; cat .ssh/*")).toBe(
      `remote 700\nremote 600\n${LAPTOP}\n${PHONE}`,
    );

    await server.sh("cd ~remote/.ssh; cp authorized_keys authorized_keys2; chmod 777 .");
    await server.converge(keys(LAPTOP));
    expect(await server.sh("cat ~remote/.ssh/*; stat -c %a ~remote/.ssh")).toBe(`${LAPTOP}\n700`);
    await server.converge(keys());
    expect(await server.sh("cat ~remote/.ssh/*")).toBe("");
  });

  test("a link in place of the keys is replaced, and its target neither shown nor written", async () => {
    const policy = `user { 'linker': ssh_keys => ['${LAPTOP}'] }`;
    await server.apply(policy);
    await server.sh("echo private > /root/notes; ln -sf /root/notes ~linker/.ssh/authorized_keys");
    expect((await server.drift(policy)).join()).not.toContain("private");
    await server.converge(policy);
    expect(await server.sh("cat /root/notes ~linker/.ssh/authorized_keys")).toBe(`private\n${LAPTOP}`);
  });

  test("keys get a home if there is none, and a linked .ssh is followed only into the user's own", async () => {
    const policy = `user { 'dotted': system => true, ssh_keys => ['${LAPTOP}'] }`;
    await server.converge(policy);
    await server.sh("cd ~dotted; rm -r .ssh; mkdir /root/elsewhere; ln -s /root/elsewhere .ssh");
    expect((await server.apply(policy)).problems).toContain("refusing to follow");
    await server.sh("cd ~dotted; install -d -o dotted dotfiles; ln -sfT dotfiles .ssh");
    await server.converge(policy);
    expect(await server.sh("ls /root/elsewhere; cat ~dotted/dotfiles/authorized_keys")).toBe(LAPTOP);
  });

  test("a purge of .ssh leaves the keys", async () => {
    const policy = `user { 'tidy': ssh_keys => ['${LAPTOP}'] }`;
    await server.apply(policy);
    await server.sh("touch ~tidy/.ssh/stray");
    await server.converge(`${policy} file { '/home/tidy/.ssh': ensure => 'directory', purge => true }`);
    expect(await server.sh("ls ~tidy/.ssh")).toBe("authorized_keys");
  });

  test("a password may be a secret, but no secret can set a second one", async () => {
    const withSecret = async (hash) => {
      await server.host.write({ "/secrets.json": JSON.stringify({ hash }) });
      return { MOSA_SECRETS: "/secrets.json" };
    };
    const policy = "user { 'sealed': password => secret('hash') }";
    await server.converge(policy, await withSecret("$6$salt$first"));
    expect((await server.apply(policy, await withSecret("$6$a$b\nroot:$6$a$b"))).problems).toContain(
      "no line break",
    );
    expect(await server.sh("grep -e 'first' -e '6.a.b' /etc/shadow | cut -d: -f1")).toBe("sealed");
  });

  test("a group that does not exist fails in useradd's words", async () => {
    expect((await server.apply("user { 'lost': groups => ['nowhere'] }")).problems).toContain(
      "'nowhere' does not exist",
    );
  });
});
