import { describe, expect, test } from "vitest";
import { detectCpu, detectMemory, detectMounts } from "../../shared/host/facts/hardware.ts";
import { detectHostname, detectNetwork } from "../../shared/host/facts/network.ts";
import { detectInit, detectOs } from "../../shared/host/facts/os.ts";
import { detectTime } from "../../shared/host/facts/time.ts";
import { detectVirtualization } from "../../shared/host/facts/virtualization.ts";

const machine = (files) => (path) => files[path];
const POD = { type: "container", name: "kubernetes" };

describe("the operating system", () => {
  const release = (text) => detectOs(machine({ "/etc/os-release": text }));

  test("is read without its quotes", () => {
    const text = `# comment\nID="rocky"\r\nID_LIKE='rhel centos fedora'\nVERSION_ID="9.4"\nVERSION_CODENAME=""\nPRETTY_NAME="Rocky \\"Onyx\\""`;
    expect(release(text)).toEqual({
      facts: { os: { id: "rocky", family: "redhat", name: 'Rocky "Onyx"', version: "9.4", major: "9" } },
      classes: ["redhat", "rocky", "rocky_9", "rocky_9_4"],
    });
  });

  test("has a codename and no invented version on Debian testing", () => {
    const { facts, classes } = release("ID=debian\nNAME=Debian\nVERSION_CODENAME=forky\n");
    expect(facts.os).toEqual({ id: "debian", family: "debian", name: "Debian", codename: "forky" });
    expect(new Set(classes)).toEqual(new Set(["debian", "debian_forky"]));
  });

  test("falls back to the vendor's file, then to plain Linux", () => {
    expect(detectOs(machine({ "/usr/lib/os-release": "ID=ubuntu" })).facts.os.family).toBe("debian");
    expect(detectOs(machine({})).facts.os).toEqual({ id: "linux", family: "linux", name: "Linux" });
  });
});

test.each([
  [{ "/run/systemd/system": "", "/etc/init.d": "" }, "systemd"],
  [{ "/run/openrc": "", "/etc/init.d": "" }, "openrc"],
  [{ "/lib/systemd/systemd": "", "/etc/init.d": "" }, "sysv"],
  [{}, "none"],
])("the init system of %j is %s", (files, init) => {
  expect(detectInit(machine(files)).facts).toEqual({ init });
});

test.each([
  [
    { "/.dockerenv": "", "/sys/class/dmi/id/sys_vendor": "QEMU" },
    { type: "container", name: "docker" },
  ],
  [{ "/proc/1/environ": "A=1\0container=lxc\0" }, { type: "container", name: "lxc" }],
  [{ "/proc/1/cgroup": "4:cpu:/kubepods/pod1/2\n" }, POD],
  [{ "/proc/1/cgroup": "0::/\n", "/proc/1/environ": "KUBERNETES_SERVICE_HOST=10.96.0.1\0" }, POD],
  [{ "/proc/1/cgroup": "0::/\n", "/var/run/secrets/kubernetes.io": "" }, POD],
  [
    {
      "/proc/self/mountinfo": "9 8 8:1 /var/lib/kubelet/pods/1-a/etc-hosts /etc/hosts rw - ext4 /dev/sda1 rw",
    },
    POD,
  ],
  [
    { "/proc/self/mountinfo": "9 8 0:5 / /var/lib/kubelet/pods/1-a/volumes/token rw - tmpfs tmpfs rw" },
    { type: "physical" },
  ],
  [{ "/sys/class/dmi/id/sys_vendor": "QEMU\n" }, { type: "vm", name: "kvm" }],
  [{ "/proc/cpuinfo": "flags\t: fpu hypervisor lm\n" }, { type: "vm", name: "unknown" }],
  [
    { "/sys/class/dmi/id/sys_vendor": "Amazon EC2", "/sys/class/dmi/id/product_name": "m5.metal" },
    { type: "physical" },
  ],
])("the virtualization of %j is %j", (files, virtualization) => {
  expect(detectVirtualization(machine(files)).facts).toEqual({ virtualization });
});

test("processors and memory are counted, and what is free is left out", () => {
  const read = machine({
    "/proc/cpuinfo": "processor\t: 0\ncpu family\t: 6\nmodel name\t: Xeon\n\nprocessor\t: 1\n",
    "/proc/meminfo": "MemTotal:  2097152 kB\nMemFree:  1234 kB\nSwapTotal:  1024 kB\n",
  });
  expect(detectCpu(read).facts).toEqual({ cpu: { count: 2, model: "Xeon" } });
  expect(detectMemory(read).facts).toEqual({ memory: { total_mb: 2048, swap_mb: 1 } });
  expect([detectCpu(machine({})).facts, detectMemory(machine({})).facts]).toEqual([{}, {}]);
});

test("mounts are storage, with their paths unescaped", () => {
  const mounts = [
    "/dev/sda1 / ext4 rw,relatime 0 0",
    "proc /proc proc rw 0 0",
    "overlay /var/lib/docker/overlay2/1/merged overlay rw 0 0",
    "/dev/loop0 /snap/core/1 squashfs ro 0 0",
    "nas:/x /mnt/my\\040files nfs4 ro 0 0",
    "/dev/sdb1 /mnt/a\u3000b xfs rw 0 0",
    "10.0.0.1@tcp:/fs /scratch lustre rw 0 0",
    "/dev/sdc1 /hidden ext4 rw 0 0",
    "tmpfs /hidden tmpfs rw 0 0",
  ];
  expect(detectMounts(machine({ "/proc/self/mounts": mounts.join("\n") })).facts.mounts).toEqual({
    "/": { device: "/dev/sda1", type: "ext4", options: ["rw", "relatime"] },
    "/mnt/my files": { device: "nas:/x", type: "nfs4", options: ["ro"] },
    "/mnt/a\u3000b": { device: "/dev/sdb1", type: "xfs", options: ["rw"] },
    "/scratch": { device: "10.0.0.1@tcp:/fs", type: "lustre", options: ["rw"] },
  });
});

test("the full host name comes from the kernel or /etc/hosts", () => {
  const read = machine({
    "/etc/hosts":
      "# 10.0.0.1 web.old\n10.0.0.2 web2.example.com web.partner.org\n10.0.0.1 web.example.com web",
  });
  expect(detectHostname(read, "web").facts).toEqual({ hostname: "web", fqdn: "web.example.com" });
  expect(detectHostname(read, "db.example.org").facts).toEqual({ hostname: "db", fqdn: "db.example.org" });
  expect(detectHostname(read, "db").facts).toEqual({ hostname: "db", fqdn: "db" });
});

test("the main address is that of the cheapest default route", () => {
  const address = (ip, family = "IPv4") => ({
    address: ip,
    family,
    internal: false,
    mac: "m",
    cidr: `${ip}/24`,
  });
  const routes = [
    "Iface Destination Gateway Flags RefCnt Use Metric Mask",
    "wlan0 00000000 0101A8C0 0003 0 0 600 00000000",
    "eth0 00000000 0100000A 0003 0 0 100 00000000",
  ];
  const { network } = detectNetwork(machine({ "/proc/net/route": routes.join("\n") }), {
    wlan0: [address("192.168.1.5")],
    eth0: [address("fe80::1", "IPv6"), address("10.0.0.5")],
    veth12ab34c: [address("fe80::2", "IPv6")],
  }).facts;
  expect(network).toMatchObject({ interface: "eth0", ip: "10.0.0.5", gateway: "10.0.0.1" });
  expect(network).not.toHaveProperty("ip6");
  expect(Object.keys(network.interfaces)).toEqual(["wlan0", "eth0"]);
});

test("the time gives classes", () => {
  const { facts, classes } = detectTime(machine({ "/proc/uptime": "61.9 1.0" }), new Date(2027, 2, 1, 4, 30));
  expect(classes).toEqual(["march", "monday", "day01", "hr04"]);
  expect(facts.time).toMatchObject({ year: 2027, month: 3, day: 1, hour: 4, minute: 30, uptime_seconds: 61 });
});
