import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { ROOT, runProgram } from "../support/cli.ts";
import {
  describeOnHosts,
  describeOnSystemd,
  outputOf,
  privateLan,
  throwawayHost,
} from "../support/throwaway-host.ts";
import { until } from "../support/until.ts";

function processesIn(namespace: string) {
  return readdirSync("/proc").filter((pid) => {
    try {
      return readlinkSync(`/proc/${pid}/ns/pid`) === namespace;
    } catch {
      return false;
    }
  });
}

/** The machine's cgroups below our own that belong to the host with this machine id. */
async function cgroupsOf(machineId: string) {
  const script = `mount -t cgroup2 cgroup2 /mnt && cd /mnt && { find . -type d -path './*${machineId}*' || true; }`;
  return outputOf(await runProgram("unshare", ["--mount", "--cgroup", "sh", "-c", script]), script);
}

const IDENTIFY = "echo $(readlink /proc/1/ns/pid) $(cat /etc/machine-id)";

/** A program that starts a host, prints what `IDENTIFY` does, and keeps running. */
function programWithHost() {
  const contents = `
    import { ThrowawayHost } from "./throwaway-host.ts";
    const host = await ThrowawayHost.start({ init: "systemd" });
    process.stdout.write(await host.sh(${JSON.stringify(IDENTIFY)}));`;
  const { outputFiles } = buildSync({
    stdin: { contents, resolveDir: `${ROOT}test/support` },
    define: { "import.meta.url": JSON.stringify(new URL("../support/cli.ts", import.meta.url)) },
    bundle: true,
    packages: "external",
    platform: "node",
    format: "esm",
    write: false,
  });
  return outputFiles[0].text;
}

describeOnHosts("a throwaway host", () => {
  test("keeps its files, users and processes to itself, and leaves none behind", async () => {
    const host = await throwawayHost({ name: "web-1" });
    await host.write({ "/etc/mosa-throwaway": "inside" });
    await host.sh("useradd mosa-throwaway; setsid sleep 1000 > /dev/null 2>&1 &");
    const namespace = (await host.sh("readlink /proc/1/ns/pid")).trim();

    expect(await host.read("/etc/mosa-throwaway")).toBe("inside");
    expect((await host.mosa(["facts", "hostname"])).stdout).toBe("web-1\n");
    expect(existsSync("/etc/mosa-throwaway")).toBe(false);
    expect(readFileSync("/etc/passwd", "utf8")).not.toContain("mosa-throwaway");
    expect((await host.run(["test", "-w", "/proc/sys/vm/swappiness"])).code).toBe(1);
    expect((await host.run(["test", "-w", "/proc/sys/net/ipv4/ip_forward"])).code).toBe(0);
    expect(processesIn(namespace).length).toBeGreaterThan(1);
    await host.stop();
    expect(processesIn(namespace)).toEqual([]);
  });

  test("reaches the other hosts of its LAN", async () => {
    const lan = await privateLan();
    const [server, client] = [await throwawayHost({ lan }), await throwawayHost({ lan })];
    server.spawn(["node", "-e", "http.createServer((_, reply) => reply.end('hello')).listen(80)"]);
    expect(await until("it answers", () => client.sh(`curl -sS ${server.address}`))).toBe("hello");
  });
});

describeOnSystemd("a throwaway host with systemd", () => {
  test("starts none of the machine's units, cannot change the kernel, and leaves nothing behind", async () => {
    const host = await throwawayHost({ init: "systemd" });
    expect(await host.sh("cat /proc/1/comm; systemctl is-system-running")).toBe("systemd\nrunning\n");
    expect((await host.mosa(["facts", "init"])).stdout).toBe("systemd\n");
    expect(await host.sh("systemctl list-unit-files --state=enabled --no-legend || true")).toBe("");
    for (const runner of ["", "systemd-run --quiet --pipe"]) {
      const capabilities = await host.sh(`${runner} setpriv --dump | grep 'bounding set'`);
      expect(capabilities).toContain("sys_admin");
      expect(capabilities).not.toMatch(/sys_module|sys_time|sys_boot|sys_rawio|mknod/);
      expect(await host.sh(`${runner} test -w /proc/sys/vm/swappiness || echo read-only`)).toBe(
        "read-only\n",
      );
    }

    await host.sh("systemd-run --unit=sleeper sleep 1000");
    const [namespace, machineId] = (await host.sh(IDENTIFY)).split(/\s/);
    expect(await cgroupsOf(machineId)).toContain("/system.slice/sleeper.service");
    await host.stop();
    expect(processesIn(namespace)).toEqual([]);
    expect(await cgroupsOf(machineId)).toBe("");
  });

  test("leaves nothing behind when the test's process group is killed", async () => {
    const program = spawn(process.execPath, ["--input-type=module", "-e", programWithHost()], {
      cwd: ROOT,
      detached: true,
      stdio: ["ignore", "pipe", "inherit"],
    });
    const [namespace, machineId] = String(await once(program.stdout, "data")).split(/\s/);
    const remains = async () => [...processesIn(namespace), await cgroupsOf(machineId)].join(" ");
    const before = await remains();
    process.kill(-program.pid!, "SIGKILL");
    expect(before).toMatch(/^\d+ [^]*init\.scope/);
    await until("nothing remains", async () => (await remains()) === "");
  });

  test("keeps its files and its address over a reboot, but not its processes", async () => {
    const host = await throwawayHost({ init: "systemd", lan: await privateLan() });
    const bootId = () => host.read("/proc/sys/kernel/random/boot_id");
    const before = await bootId();
    await host.sh("touch /run/lost; systemd-run --unit=sleeper -p 'ExecStop=touch /stopped' sleep 1000");
    await host.reboot();
    expect(await bootId()).not.toBe(before);
    expect([await host.read("/stopped"), await host.read("/run/lost")]).toEqual(["", undefined]);
    expect((await host.run(["systemctl", "is-active", "sleeper"])).stdout).toBe("inactive\n");
    expect(await host.sh("ip address show eth0")).toContain(host.address);
  });
});
