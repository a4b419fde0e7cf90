import { expect, test } from "vitest";
import { describeOnHosts } from "../support/throwaway-host.ts";
import { sharedServer } from "./server.ts";

describeOnHosts("sysctl", () => {
  const server = sharedServer();

  test("a setting is live and kept, mended, and forgotten", async () => {
    const setting = "sysctl { 'net.ipv4.ip_default_ttl': value => 99 }";
    await server.converge(setting);
    expect(await server.sh("cat /proc/sys/net/ipv4/ip_default_ttl /etc/sysctl.d/*ttl.conf")).toBe(
      "99\nnet.ipv4.ip_default_ttl = 99",
    );
    await server.sh("echo 64 > /proc/sys/net/ipv4/ip_default_ttl");
    expect(await server.drift(setting)).toEqual(["value: 64 → 99"]);
    await server.converge(setting);
    await server.converge("sysctl { 'net.ipv4.ip_default_ttl': ensure => 'absent' }");
    expect(await server.sh("ls /etc/sysctl.d")).not.toContain("ttl");
  });

  test("several values match however they are spaced, and an interface's name may hold a dot", async () => {
    await server.sh("ip link add eth0.100 type bridge");
    await server.converge(`
      sysctl { 'net.ipv4.ip_local_port_range': value => ' 20000   40000' }
      sysctl { 'net.ipv4.conf.eth0/100.arp_ignore': value => 2 }`);
    expect(await server.sh("cat /proc/sys/net/ipv4/conf/eth0.100/arp_ignore")).toBe("2");
  });

  test.each([
    ["net.ipv4.nonsense", "1", "no setting net.ipv4.nonsense"],
    ["net.ipv4.tcp_syncookies", "-w $(touch /pwned)", "refused"],
    ["net.core.somaxconn", "020", "back as '16'"],
  ])("%s = %s fails, and is not kept for the next boot", async (name, value, problem) => {
    expect((await server.apply(`sysctl { '${name}': value => '${value}' }`)).problems).toContain(problem);
    expect(await server.sh("ls /etc/sysctl.d; ls /")).not.toMatch(new RegExp(`${name}|pwned`));
  });
});
