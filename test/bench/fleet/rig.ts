import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";
import { forNode } from "../../../infra/setup/bundles.mjs";
import { Client } from "../../../services/cli/fleet/client.ts";
import { parseRedisUrl } from "../../../shared/store/redis/address.ts";
import { privateRedisUrl } from "../../../shared/store/private-redis/supervisor.ts";
import { RedisStore } from "../../../shared/store/redis/redis-store.ts";
import { MOSA, ROOT } from "../../support/cli.ts";
import { freePort, Service } from "../../support/service.ts";
import type { AgentsOptions } from "./agents-main.ts";

export type RigOptions = Omit<AgentsOptions, "url" | "joinToken">;

const WORKERS = Number(process.env.BENCH_WORKERS ?? 2);

/** `mosa server` with its durable Redis and default settings, a worker for the second core, and a process of simulated agents. */
export async function startRig(options: RigOptions) {
  const directory = mkdtempSync(join(tmpdir(), "mosa-bench-"));
  const outfile = join(directory, "agents.mjs");
  await build({ ...forNode, entryPoints: [`${ROOT}test/bench/fleet/agents-main.ts`], outfile });

  const profile = process.env.BENCH_PROFILE
    ? ["--cpu-prof", `--cpu-prof-dir=${process.env.BENCH_PROFILE}`]
    : [];
  const listen = `127.0.0.1:${await freePort()}`;
  const server = new Service(process.execPath, [
    ...profile,
    MOSA,
    "server",
    "--data",
    directory,
    "--listen",
    listen,
  ]);
  await server.printed(/worker started/);
  const url = `http://${listen}`;
  const token = (role: string) => readFileSync(join(directory, `${role}.token`), "utf8").trim();
  const address = parseRedisUrl(privateRedisUrl(directory));
  const store = await RedisStore.open(address, 60_000);
  const workers = Array.from({ length: WORKERS - 1 }, () =>
    Service.mosa(["worker", "--redis", privateRedisUrl(directory)]),
  );
  await Promise.all(workers.map((worker) => worker.printed(/worker started/)));
  const agentsOptions: AgentsOptions = { ...options, url, joinToken: token("join") };
  let agents: Service | undefined;

  return {
    server,
    address,
    store,
    client: new Client({ url, token: token("admin") }),
    async connectAgents() {
      agents = new Service(process.execPath, [
        "--max-old-space-size=8192",
        outfile,
        JSON.stringify(agentsOptions),
      ]);
      await agents.printed(/all connected/);
    },
    /** CPU seconds so far, by process. */
    async cpuSeconds() {
      const redis = Number(/process_id:(\d+)/.exec(await store.redis.info("server"))![1]);
      const controller = cpuOf(`/proc/${server.pid}/task/${server.pid}/stat`);
      return {
        controller,
        // With the server's own worker come its helper threads, such as the garbage collector's.
        workers: [server, ...workers].reduce((sum, { pid }) => sum + cpuOf(`/proc/${pid}/stat`), -controller),
        redis: cpuOf(`/proc/${redis}/stat`),
        agents: cpuOf(`/proc/${agents!.pid}/stat`),
      };
    },
    async stop() {
      if (agents?.isRunning === false) console.error(agents.output);
      store.close();
      await Promise.all([agents, ...workers].map(async (service) => service?.stop("SIGKILL")));
      await server.stop();
      rmSync(directory, { recursive: true, force: true });
    },
  };
}

export type Rig = Awaited<ReturnType<typeof startRig>>;

function cpuOf(statFile: string) {
  const fields = readFileSync(statFile, "utf8").split(") ")[1]!.split(" ");
  return (Number(fields[11]) + Number(fields[12])) / 100;
}
