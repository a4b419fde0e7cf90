import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { MOSA } from "../support/cli.ts";
import { Fleet } from "../support/fleet.ts";
import { type Proxy, startProxy } from "../support/proxy.ts";
import { startRedisProcess } from "../support/redis.ts";
import type { Service } from "../support/service.ts";

export interface Cluster {
  fleet: Fleet;
  directory: string;
  nodes: string[];
  /** Each controller's own address, for the operator. */
  urls: string[];
  processes: Record<"redis" | "controller" | "worker" | "agent", Service[]>;
  /** Between agents and each controller, and between Redis and each controller and worker. */
  links: Record<"agents" | "redis", Proxy[]>;
  stop(): Promise<void>;
}

const CONTROLLER_ARGS = [
  "--heartbeat",
  "1s",
  "--patience",
  "5s",
  "--keep-runs",
  "100000",
  "--collect-every",
  "2s",
];

/** A durable Redis, two controllers, two workers and some agents, with a proxy on every connection. */
export async function startCluster(size: number, agentProgram = MOSA): Promise<Cluster> {
  const directory = mkdtempSync(join(tmpdir(), "mosa-faults-"));
  const redis = await startRedisProcess(join(directory, "redis"), [
    "--appendonly",
    "yes",
    "--appendfsync",
    "always",
  ]);
  const toRedis = await Promise.all([0, 1, 2, 3].map(() => startProxy(redis.url)));
  const through = (index: number) => ["--redis", toRedis[index]!.url];

  const fleet = await Fleet.start({ redis, workers: 0, controllerArgs: [...CONTROLLER_ARGS, ...through(0)] });
  const second = await fleet.addController([...CONTROLLER_ARGS, ...through(1)]);
  const workers = [fleet.addWorker(through(2)), fleet.addWorker(through(3))];
  const urls = [fleet.url, second.url];
  const toControllers = await Promise.all(urls.map(startProxy));

  const nodes = Array.from({ length: size }, (_, index) => `node-${index + 1}`);
  const agentArgs = ["--server", toControllers.map(({ url }) => url).join(","), "--drain", "1s"];
  const agents = await Promise.all(nodes.map((node) => fleet.addAgent(node, agentArgs, agentProgram)));
  await Promise.all(workers.map((worker) => worker.printed(/worker started/)));

  return {
    fleet,
    directory,
    nodes,
    urls,
    processes: {
      redis: [redis.service],
      controller: [fleet.controller, second.service],
      worker: workers,
      agent: agents,
    },
    links: { agents: toControllers, redis: toRedis },
    async stop() {
      await fleet.stop();
      for (const proxy of [...toControllers, ...toRedis]) proxy.close();
      rmSync(directory, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
