import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { parseRedisUrl } from "../../shared/store/redis/address.ts";
import { BLANK_NODE, NODES } from "../../shared/store/records/nodes.ts";
import { ApiClient } from "./api-client.ts";
import { RedisStore } from "../../shared/store/redis/redis-store.ts";
import { type Database, databaseOn } from "../../shared/store/database.ts";
import { MOSA, mosa, type RunOptions } from "./cli.ts";
import { type FileTree, writeTree } from "./files.ts";
import { startRedis, type TestRedis } from "./redis.ts";
import { Service } from "./service.ts";

export interface FleetOptions {
  agents?: string[];
  controllerArgs?: string[];
  workers?: number;
  /** Started by the test, and stopped with the fleet. */
  redis?: TestRedis;
}

/** A fleet that ends with the test. For several tests, use `Fleet.start` in `beforeAll`, and `stop`. */
export async function startFleet(options?: FleetOptions) {
  const fleet = await Fleet.start(options);
  onTestFinished(() => fleet.stop());
  return fleet;
}

/** Redis, a controller, workers and agents, each a process of its own. */
export class Fleet extends ApiClient {
  readonly directory = mkdtempSync(join(tmpdir(), "mosa-fleet-"));
  readonly data = join(this.directory, "data");
  readonly agents = new Map<string, Service>();
  readonly workers: Service[] = [];
  readonly #services: Service[] = [];
  #policies = 0;
  redis!: TestRedis;
  /** For reading the store directly. */
  store!: RedisStore;
  database!: Database;
  controller!: Service;

  static async start({ agents = [], controllerArgs = [], workers = 1, redis }: FleetOptions = {}) {
    const fleet = new Fleet();
    try {
      fleet.redis = redis ?? (await startRedis(join(fleet.directory, "redis")));
      fleet.store = await RedisStore.open(parseRedisUrl(fleet.redis.url));
      fleet.database = databaseOn(fleet.store);
      for (let count = 0; count < workers; count++) fleet.addWorker();
      ({ service: fleet.controller, url: fleet.url } = await fleet.addController(controllerArgs));
      fleet.token = readFileSync(join(fleet.data, "admin.token"), "utf8").trim();
      await Promise.all(agents.map((name) => fleet.addAgent(name)));
      return fleet;
    } catch (error) {
      await fleet.stop();
      throw error;
    }
  }

  /** Any `mosa` process that should end with the fleet. */
  spawn(args: string[], env?: Record<string, string>, program = MOSA) {
    const service = new Service(process.execPath, [program, ...args], env);
    this.#services.push(service);
    return service;
  }

  async addController(extraArgs: string[] = []) {
    const args = ["controller", "--data", this.data, "--redis", this.redis.url, ...extraArgs, "--listen"];
    const service = this.spawn([...args, "127.0.0.1:0"]);
    const url = (await service.printed(/"url":"([^"]+)","msg":"listening"/))[1]!;
    // A restart keeps the port, so that its agents find it.
    service.args = [service.args[0]!, ...args, new URL(url).host];
    return { service, url };
  }

  addWorker(extraArgs: string[] = []) {
    const worker = this.spawn(["worker", "--redis", this.redis.url, ...extraArgs]);
    this.workers.push(worker);
    return worker;
  }

  /** Later flags win, so `extraArgs` can name another `--server` or `--join-token-file`. */
  async addAgent(name: string, extraArgs: string[] = [], program = MOSA) {
    const state = join(this.directory, "state", name);
    const enrolment = ["--server", this.url, "--join-token-file", join(this.data, "join.token")];
    const agent = this.spawn(
      ["agent", "--name", name, "--state", state, ...enrolment, ...extraArgs],
      {},
      program,
    );
    this.agents.set(name, agent);
    await agent.printed(/"msg":"connected"/);
    return agent;
  }

  /** The built CLI, as the admin. */
  mosa(args: string[], options: RunOptions = {}) {
    return mosa(args, { ...options, env: { ...this.env, ...options.env } });
  }

  /** A new policy directory, from its one manifest or from files. */
  policy(files: string | FileTree) {
    const directory = join(this.directory, `policy-${++this.#policies}`);
    return writeTree(directory, typeof files === "string" ? { "site.ms": files } : files);
  }

  /** Assigns a policy without a rollout, so that a test of runs starts from a node that has had none. */
  async assign(files: string | FileTree, nodes = [...this.agents.keys()], environment?: string) {
    const revision = await this.push(files, environment);
    for (const node of nodes) {
      await this.store.update(async (transaction) => {
        const row = await this.store.read(NODES, node);
        transaction.replace(row, { ...(row.value ?? BLANK_NODE), revision });
      });
    }
    return revision;
  }

  async stop() {
    await Promise.all(this.#services.map((service) => service.stop("SIGKILL")));
    this.store?.close();
    await this.redis?.stop();
    rmSync(this.directory, { recursive: true, force: true, maxRetries: 3 });
  }
}
