import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { RedisProgram } from "../../../shared/store/private-redis/program.ts";
import { readTokenFile } from "../fleet/token-file.ts";
import { NodeClient } from "../nodes/node-client.ts";
import type { Sandbox } from "./sandbox.ts";

export const MOSA = [process.execPath, fileURLToPath(new URL("../mosa.js", import.meta.url))];

const NODES = ["web-1", "web-2", "web-3", "web-4", "web-5"];

// The sandbox is every service's working directory. Its real path may be too long for a Unix socket.
const REDIS = ["--redis", "unix:///proc/self/cwd/redis.sock"];
// A process title would overwrite the environment, which holds the sandbox's marker.
const REDIS_SETTINGS = "--port 0 --unixsocket redis.sock --appendonly yes --set-proc-title no".split(" ");

export interface DemoNode {
  readonly name: string;
  /** Where its app is installed. */
  readonly directory: string;
}

export interface DemoFleet {
  readonly client: NodeClient;
  readonly nodes: readonly DemoNode[];
}

export async function startFleet(sandbox: Sandbox, redis: RedisProgram): Promise<DemoFleet> {
  await sandbox.start("redis", [redis.path, ...REDIS_SETTINGS], /ready to accept connections/i, redis.env);
  const controller = [...MOSA, "controller", ...REDIS, "--data", "data", "--listen", "127.0.0.1:0"];
  const [[, url = ""]] = await Promise.all([
    sandbox.start("controller", controller, /"url":"([^"]+)","msg":"listening"/),
    sandbox.start("worker", [...MOSA, "worker", ...REDIS], /worker started/),
  ]);
  const client = new NodeClient({ url, token: readTokenFile(sandbox.path("data", "admin.token")) });
  return { client, nodes: await Promise.all(NODES.map((name) => addNode(sandbox, client, name))) };
}

async function addNode(sandbox: Sandbox, client: NodeClient, name: string): Promise<DemoNode> {
  const home = sandbox.path("nodes", name);
  const enrolment = ["--server", client.endpoint.url, "--name", name, "--join-token-file", "data/join.token"];
  const directories = ["--state", `${home}/state`, "--facts-dir", `${home}/facts.d`];
  await sandbox.start(name, [...MOSA, "agent", ...enrolment, ...directories], /"msg":"connected"/);

  const directory = `${home}/app`;
  const normal = { app: { directory, runtime: process.execPath } };
  await client.replace(await client.fetch(name, "configuration"), { name, normal });
  return { name, directory };
}

/** Where a node's app listens, once it has started. */
export function appUrl({ directory }: DemoNode): string {
  return `http://127.0.0.1:${readFileSync(`${directory}/app.port`, "utf8")}`;
}
