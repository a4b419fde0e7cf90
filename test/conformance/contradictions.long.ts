import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { scratch } from "../support/files.ts";
import { startFleet } from "../support/fleet.ts";
import { describeOnSystemd } from "../support/throwaway-host.ts";
import { sharedServer } from "../types/server.ts";

const KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl ann";

describeOnSystemd("declarations that agree settle in one run", () => {
  const server = sharedServer(undefined, { init: "systemd" });

  test("content, and lines that it satisfies, also through a link", async () => {
    await server.converge(`
      file { '/srv/agree': ensure => 'directory' }
      file { '/srv/agree/conf': content => "port 22\\nroot no\\n" }
      file { '/srv/agree-link': ensure => 'link', target => 'agree' }
      line { 'port 22': path => '/srv/agree/conf', match => '^port ' }
      line { 'root yes': path => '/srv//agree/conf', ensure => 'absent' }
      line { 'root no': path => '/srv/agree-link/conf', depends => file['/srv/agree/conf'] }`);
    expect(await server.sh("cat /srv/agree/conf")).toBe("port 22\nroot no");
  });

  test("one service under two names", async () => {
    await server.converge(`
      systemd_unit { 'agree.service': content => "[Service]\\nExecStart=/bin/sleep infinity\\n[Install]\\nWantedBy=multi-user.target\\n" }
      service { ['agree', 'agree.service']: enable => true }`);
    expect(await server.sh("systemctl is-active agree; systemctl is-enabled agree")).toBe("active\nenabled");
  });

  test("a user's keys, and the same file with a comment", async () => {
    await server.converge(`
      user { 'ann': ssh_keys => ['${KEY}'] }
      file { '/home/ann/.ssh/authorized_keys': content => "# Ours\\n${KEY}\\n", owner => 'ann', mode => '0600' }`);
    expect(await server.sh("cat /home/ann/.ssh/authorized_keys")).toBe(`# Ours\n${KEY}`);
  });
});

test("apply, check, a push, a preview and a run each name both declarations, and change nothing", async () => {
  const fleet = await startFleet({ agents: ["a"] });
  const path = `${scratch()}/conf`;
  const site = (condition) => `node default {
    file { '${path}': content => "a\\n" }
    if ${condition} {
      line { 'b': path => '${path}' }
    }
  }`;
  const [always, onNode] = [fleet.policy(site("true")), fleet.policy(site("$node.name == 'a'"))];
  await fleet.assign(site("$node.name == 'a'"));
  const run = await fleet.run("a");
  const commands = [
    ["apply", onNode, "--node", "a", "--state", scratch()],
    ["check", always],
    ["rollout", "start", always, "--yes"],
    ["preview", onNode],
    ["runs", "show", run.id],
  ];
  for (const command of commands) {
    const { stdout, stderr } = await fleet.mosa(command);
    for (const text of ["site.ms:4:7", "site.ms:2:5", "rules that out"])
      expect(stdout + stderr, command[0]).toContain(text);
  }
  expect([run.state, existsSync(path)]).toEqual(["failed", false]);
});
