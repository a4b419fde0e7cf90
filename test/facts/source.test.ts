import { once } from "node:events";
import { rmSync } from "node:fs";
import { createInterface } from "node:readline";
import { buildSync } from "esbuild";
import { expect, onTestFinished, test, vi } from "vitest";
import { createFactSource } from "../../shared/host/facts/source.ts";
import { mosa, ROOT } from "../support/cli.ts";
import { scratch } from "../support/files.ts";
import { describeOnHosts, throwawayHost } from "../support/throwaway-host.ts";

test("between runs only the time and its classes move, and a removed custom fact goes", async () => {
  const customDirectory = scratch({ "rack.json": '{"rack": "b4"}' });
  const source = createFactSource({ customDirectory, classes: ["canary"], onWarning: expect.unreachable });
  vi.useFakeTimers({ toFake: ["Date"], now: new Date(2027, 2, 1, 4) });
  onTestFinished(() => void vi.useRealTimers());
  const { rack, ...first } = await source.collect();
  vi.setSystemTime(new Date(2027, 2, 1, 5));
  rmSync(`${customDirectory}/rack.json`);
  const second = await source.collect();

  expect(rack).toBe("b4");
  expect(first.classes).toEqual(expect.arrayContaining(["canary", "linux", "hr04"]));
  expect(second.classes).toEqual(first.classes.map((name) => name.replace("hr04", "hr05")));
  expect(second.time.unix - first.time.unix).toBe(3600);
  expect({ ...second, time: 0, classes: 0 }).toEqual({ ...first, time: 0, classes: 0 });
});

test("mosa facts prints all facts, or one", async () => {
  const flags = ["--facts-dir", scratch({ "a.json": '{"motd": "\\u001b[2Jhi"}' }), "-D", "a,b", "-D", "c"];
  const all = JSON.parse((await mosa(["facts", "--json", ...flags])).stdout);
  expect(all.classes).toEqual(expect.arrayContaining(["a", "b", "c"]));
  expect((await mosa(["facts", ...flags])).stdout).toMatch(/^kernel\.name +Linux$/m);
  expect((await mosa(["facts", "motd", ...flags])).stdout).toBe("\\u001b[2Jhi\n");
  expect(await mosa(["facts", "os.nothing"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("no fact 'os.nothing'"),
  });
});

/** A process on a throwaway host that collects facts whenever it is asked, as an agent does. */
async function resident() {
  const contents = `
      import { createInterface } from "node:readline";
      import { createFactSource } from "./shared/host/facts/source.ts";
      const source = createFactSource({ classes: [], onWarning: console.error });
      createInterface(process.stdin).on("line", async (line) => {
        if (line === "reset") source.reset();
        console.log(JSON.stringify(await source.collect()));
      });`;
  const bundle = buildSync({
    stdin: { contents, resolveDir: ROOT },
    bundle: true,
    write: false,
    platform: "node",
  });
  const host = await throwawayHost();
  await host.write({ "/resident.cjs": bundle.outputFiles[0].text });
  const child = host.spawn(["node", "/resident.cjs"]);
  const answers = createInterface(child.stdout);
  const ask = async (line) => {
    child.stdin.write(`${line}\n`);
    return JSON.parse((await once(answers, "line"))[0]);
  };
  return { host, ask };
}

describeOnHosts("a resident process", () => {
  test("sees a new address at once, and a new release after a reset", async () => {
    const { host, ask } = await resident();
    const before = await ask("collect");
    await host.sh(`
      ip link add eth0 type veth peer name other && ip link set eth0 up && ip link set other up
      ip address add 10.9.0.7/24 dev eth0 && ip route add default via 10.9.0.1
      echo ID=upgraded > /etc/os-release`);
    expect(before.network.ip).toBeUndefined();
    expect(await ask("collect")).toMatchObject({
      network: { ip: "10.9.0.7", gateway: "10.9.0.1" },
      os: before.os,
    });
    expect((await ask("reset")).os.id).toBe("upgraded");
  });

  test("follows the machine's time zone, whether that is a link or a copy", async () => {
    const { host, ask } = await resident();
    const expectOffset = async (minutes) => {
      const { time, classes } = await ask("collect");
      const local = new Date((time.unix + minutes * 60) * 1000);
      expect([time.hour, time.minute]).toEqual([local.getUTCHours(), local.getUTCMinutes()]);
      expect(classes).toContain(`hr${String(local.getUTCHours()).padStart(2, "0")}`);
    };
    await ask("collect");
    await host.sh("ln -sf /usr/share/zoneinfo/Asia/Kathmandu /etc/localtime");
    await expectOffset(345);
    await host.sh("cp --remove-destination /usr/share/zoneinfo/Asia/Tokyo /etc/localtime");
    await expectOffset(540);
  });

  test("finds the main interface by the routes that lead somewhere", async () => {
    const { host, ask } = await resident();
    const after = async (script) => {
      await host.sh(script);
      const { interfaces: _all, ...main } = (await ask("collect")).network;
      return main;
    };
    await host.sh(`
      for name in docker0 eth0 eth1; do
        ip link add $name type veth peer name $name-peer && ip link set $name up && ip link set $name-peer up
      done
      until [ $(ip -o link show | grep -c 'state UP') = 6 ]; do sleep 0.05; done`);
    expect(await after("ip address add 172.17.0.1/16 dev docker0")).toEqual({});
    const eth0 = { interface: "eth0", ip: "10.9.0.7" };
    expect(await after("ip address add 10.9.0.7/24 dev eth0 label eth0:1")).toEqual(eth0);
    expect(
      await after("ip route add unreachable default && ip -6 route add blackhole default metric 5"),
    ).toEqual(eth0);

    const eth1 = { interface: "eth1", ip6: "2001:db8::7" };
    expect(
      await after(
        "ip address add 2001:db8::7/64 dev eth1 nodad && ip -6 route add default via fe80::1 dev eth1",
      ),
    ).toEqual(eth1);
    expect(await after("ip address add 2001:db8::8/64 dev eth1 nodad preferred_lft 0")).toEqual(eth1);
    expect(
      await after(`
        echo 2 > /proc/sys/net/ipv6/conf/eth1/use_tempaddr
        ip address change 2001:db8::7/64 dev eth1 nodad mngtmpaddr
        ip address show dev eth1 | grep temporary`),
    ).toEqual(eth1);

    expect(
      await after(`
        ip address add 169.254.3.4/16 dev eth0 scope link
        ip route add default via 10.9.0.1 metric 100 && ip route add blackhole default metric 50`),
    ).toEqual({ ...eth0, gateway: "10.9.0.1" });
  });
});
