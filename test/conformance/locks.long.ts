import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { MOSA } from "../support/cli.ts";
import { scratch, writeTree } from "../support/files.ts";
import { describeOnHosts, type ThrowawayHost, throwawayHost } from "../support/throwaway-host.ts";
import { until } from "../support/until.ts";

/** Two hosts, each with its own processes and network, and a directory that both have. */
async function containers() {
  const shared = scratch();
  const [one, other] = await Promise.all([0, 1].map(() => throwawayHost({ share: [shared] })));
  return { shared, one, other };
}

function holdersIn(locks: string) {
  return readdirSync(locks).filter((name) => name !== ".#spare");
}

/** Signals the process that an entry of this lock names. */
function signalHolder(host: ThrowawayHost, locks: string, signal: string) {
  return host.sh(`kill -${signal} ${holdersIn(locks)[0].split(".")[0]}`);
}

describeOnHosts(
  "two containers with one directory",
  () => {
    test("the second run is refused, even by a frozen one, until that is killed", async () => {
      const { shared, one, other } = await containers();
      writeTree(shared, {
        "slow/site.ms": `node default { exec { 'touch ${shared}/started; sleep 600': } }`,
        "quick/site.ms": `node default { file { '${shared}/second': } }`,
      });
      const apply = (policy) => ["apply", `${shared}/${policy}`, "--state", `${shared}/state`];
      // In the background: nsenter would stop along with a child of its own, and keep the host from ending.
      await one.sh(`node ${MOSA} ${apply("slow").join(" ")} > /dev/null 2>&1 &`);
      await until("the first run has begun", () => existsSync(`${shared}/started`));
      for (const signal of ["CONT", "STOP"]) {
        await signalHolder(one, `${shared}/state/locks`, signal);
        expect((await other.mosa(apply("quick"))).stderr).toMatch(
          /process \d+ of another container holds the lock/,
        );
      }
      expect(existsSync(`${shared}/second`)).toBe(false);
      await one.stop();
      expect(await other.mosa(apply("quick"))).toMatchObject({ code: 0 });
      expect(holdersIn(`${shared}/state/locks`)).toEqual([]);
    });

    test("a file system that holds no FIFOs still keeps the runs of one container apart", async () => {
      const host = await throwawayHost();
      const apply = `node ${MOSA} apply /policy`;
      await host.write({
        "/policy/site.ms": `node default { exec { '! ${apply} 2> /second': timeout => '1m', unless => 'test -e /second' } }`,
      });
      await host.sh(`strace -f -o /dev/null -e inject=mknodat:error=EOPNOTSUPP ${apply}`);
      expect(await host.read("/second")).toContain("holds the lock");
    });

    test("runs that start at once never overlap", async () => {
      const { shared, one, other } = await containers();
      writeTree(shared, {
        "policy/site.ms": `node default { exec { 'echo in >> ${shared}/log; sleep 0.3; echo out >> ${shared}/log': } }`,
      });
      const runs = await Promise.all(
        [one, other, one, other].map((host) =>
          host.mosa(["apply", `${shared}/policy`, "--state", `${shared}/state`]),
        ),
      );
      const succeeded = runs.filter(({ code }) => code === 0).length;
      expect(runs.filter(({ code, stderr }) => code !== 0 && !stderr.includes("holds the lock"))).toEqual([]);
      expect(readFileSync(`${shared}/log`, "utf8")).toBe("in\nout\n".repeat(succeeded));
    });

    test("the second server is refused, also while only the first one's Redis is left", async () => {
      const { shared, one, other } = await containers();
      const server = ["server", "--data", `${shared}/data`, "--listen", "127.0.0.1:8470"];
      const start = async (host: ThrowawayHost) => {
        const child = host.spawn([process.execPath, MOSA, ...server]);
        await until("it listens", () => host.sh("ss --listening --tcp --numeric | grep :8470"));
        return child;
      };
      const first = await start(one);
      expect((await other.mosa(server)).stderr).toContain("another server is using it");

      await Promise.all([once(first, "exit"), signalHolder(one, `${shared}/data/redis/locks`, "KILL")]);
      expect((await other.mosa(server)).stderr).toContain("a Redis of another container is using it");

      await one.stop();
      await start(other);
    });
  },
  ["redis-server", "ss", "strace"],
);
