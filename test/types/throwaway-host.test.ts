import { existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { describeOnHosts, privateLan, throwawayHost } from "../support/throwaway-host.ts";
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
