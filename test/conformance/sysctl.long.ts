import { expect, test } from "vitest";
import { describeOnHosts } from "../support/throwaway-host.ts";
import { sharedServer } from "../types/server.ts";

describeOnHosts(
  "sysctl on a host",
  () => {
    const server = sharedServer((bare) =>
      bare.sh("ip link add eth0.100 type bridge; ip link add access0 type bridge"),
    );
    const live = (path: string) => server.sh(`cat /proc/sys/net/${path}`);

    test.each(["net.ipv4.route.flush", "net.ipv6.route.flush"])(
      "%s is written once, and kept",
      async (name) => {
        expect(await server.converge(`sysctl { '${name}': value => 1 }`)).toContain(`set sysctl ${name}`);
        expect(await server.sh(`cat /etc/sysctl.d/*${name}.conf`)).toBe(`${name} = 1`);
      },
    );

    test.each([
      ["net.ipv4.conf.eth0.100.arp_ignore", "1"],
      ["net/ipv4/conf/eth0.100/arp_ignore", "2"],
      ["net.ipv4.conf.eth0/100.arp_ignore", "3"],
    ])("%s names the interface eth0.100, now and at boot", async (name, value) => {
      await server.converge(`sysctl { '${name}': value => ${value} }`);
      expect(await live("ipv4/conf/eth0.100/arp_ignore")).toBe(value);
      await server.sh(`echo 0 > /proc/sys/net/ipv4/conf/eth0.100/arp_ignore
        /lib/systemd/systemd-sysctl --prefix=/net/ipv4/conf/eth0.100`);
      expect(await live("ipv4/conf/eth0.100/arp_ignore")).toBe(value);
    });

    test.each([
      ["ipv4/tcp_fastopen", "0x403", "1027"],
      ["ipv4/ip_local_reserved_ports", "9100, 8080,8081,80,8082-8090,8085,80", "80,8080-8090,9100"],
      ["ipv4/ip_local_reserved_ports", "", ""],
      ["ipv6/icmp/ratemask", "0,1,3-100", "0-1,3-100"],
      ["ipv6/conf/lo/stable_secret", "2001:0db8:0000:0000:0000:0000:0000:0001", undefined],
    ])("net/%s = '%s' settles", async (path, value, printed = value) => {
      await server.converge(`sysctl { 'net/${path}': value => '${value}' }`);
      expect(await live(path)).toBe(printed);
    });

    test.each([
      ["ipv4/tcp_rmem", "8192", "back as '8192 "],
      ["ipv4/ip_local_reserved_ports", "90-80", "refused"],
      ["ipv4/tcp_wmem", "8192 wide 65536", "refused"],
      ["ipv4/ip_default_ttl", "300", "refused '300' for net.ipv4.ip_default_ttl (invalid argument)"],
      ["ipv4/tcp_available_congestion_control", "reno", "is read-only"],
    ])("net/%s = '%s' fails, and the earlier value stays", async (path, value, problem) => {
      const before = await live(path);
      expect((await server.apply(`sysctl { 'net/${path}': value => '${value}' }`)).problems).toContain(
        problem,
      );
      expect(await live(path)).toBe(before);
    });

    test.each([
      ["sysctl { 'net.ipv4.conf.eth9.rp_filter': value => 1 }", "is there such an interface?"],
      ["sysctl { 'net.ipv4': value => 1 }", "is a group of settings"],
      ["exec { 'flush': command => ['mosa:sysctl', 'net.ipv4.route.flush', '1'] }", "can only be written"],
    ])("%s says why it fails", async (declaration, problem) => {
      expect((await server.apply(declaration)).problems).toContain(problem);
    });

    test.each([
      ["ipv4/conf/lo/forwarding", "0", "ipv4/ip_forward"],
      ["ipv4/conf/default/forwarding", "0", "ipv4/ip_forward"],
      ["ipv4/conf/all/accept_redirects", "1", "ipv4/ip_forward"],
      ["ipv6/conf/access0/forwarding", "0", "ipv6/conf/all/forwarding"],
    ])("net/%s = %s outlasts net/%s at boot, and can be removed", async (path, value, other) => {
      const policy = (rest) => `sysctl { 'net/${path}': ${rest} } sysctl { 'net/${other}': value => 1 }`;
      await server.sh("rm -f /etc/sysctl.d/*");
      await server.converge(policy(`value => ${1 - Number(value)}`));
      await server.converge(policy(`value => ${value}`));
      await server.sh(
        `echo 0 > /proc/sys/net/${other}; /lib/systemd/systemd-sysctl --prefix=/net/${path} --prefix=/net/${other}`,
      );
      expect([await live(path), await live(other)]).toEqual([value, "1"]);
      await server.converge(policy("ensure => 'absent'"));
      expect(await server.sh("cat /etc/sysctl.d/*")).toBe(`net.${other.replaceAll("/", ".")} = 1`);
    });

    test("a setting comes after those that would overwrite it", async () => {
      await server.sh("echo 1 > /proc/sys/net/ipv4/ip_forward");
      await server.converge(`
        sysctl { 'net.ipv4.conf.all.accept_redirects': value => 0 }
        sysctl { 'net.ipv4.ip_forward': value => 0 }
        sysctl { 'net.ipv6.conf.lo.disable_ipv6': value => 0 }
        sysctl { 'net.ipv6.conf.all.disable_ipv6': value => 1 }`);
      expect([await live("ipv4/conf/all/accept_redirects"), await live("ipv6/conf/lo/disable_ipv6")]).toEqual(
        ["0", "0"],
      );
    });
  },
  ["systemctl"],
);
