import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { MOSA } from "../support/cli.ts";
import { type Proxy, startProxy } from "../support/proxy.ts";
import { startRedisProcess } from "../support/redis.ts";
import { Service } from "../support/service.ts";
import { PrivateRedis } from "./private-redis.ts";

export interface ClusterOptions {
  /** A durable Redis of its own, or the private one of a `mosa server`. */
  redis: "external" | "private";
  agents: number;
  /** Another build of Mosa. */
  program?: string;
}

export const KEEP_RUNS = 5;

const CONTROLLER_ARGS = `--heartbeat 1s --patience 5s --keep-runs ${KEEP_RUNS} --collect-every 100ms`.split(
  " ",
);

/** Redis, two controllers, two workers and some agents as processes, with a proxy on every TCP connection. */
export class Cluster {
  readonly directory = realpathSync(mkdtempSync(join(tmpdir(), "mosa-faults-")));
  readonly data = join(this.directory, "data");
  /** Has a directory for each node, which stands for its machine. */
  readonly hosts = join(this.directory, "hosts");
  readonly nodes: string[];
  readonly program: string;
  /** Each controller's own address, for the operator. */
  readonly urls: string[] = [];
  /** By kind, such as `worker`. */
  readonly processes: Record<string, Service[]> = {};
  /** By what they connect to Mosa's services: `agents` or `redis`. */
  readonly proxies: Record<string, Proxy[]> = {};
  readonly privateRedis?: PrivateRedis;
  /** A test that times out goes on, and must then start nothing again. */
  isStopped = false;

  constructor({ redis, agents, program = MOSA }: ClusterOptions) {
    this.nodes = Array.from({ length: agents }, (_, at) => `${at % 4 === 2 ? "quiet" : "node"}-${at + 1}`);
    this.program = program;
    if (redis === "private") this.privateRedis = new PrivateRedis(this.data);
    for (const node of this.nodes) mkdirSync(join(this.hosts, node), { recursive: true });
    writeFileSync(join(this.directory, "trace"), "");
  }

  get token() {
    return readFileSync(join(this.data, "admin.token"), "utf8").trim();
  }

  get services() {
    return Object.values(this.processes).flat();
  }

  async startServices() {
    const redis = await this.#startRedis();
    const redisArgs = async () => ["--redis", await this.#proxy("redis", redis)];
    // `mosa server` has one controller and one worker already.
    while (this.urls.length < 2) {
      const worker = this.#spawn("worker", await redisArgs());
      await this.#startController("controller", await redisArgs());
      await worker.printed(/worker started/);
    }
  }

  async startAgents() {
    const servers = await Promise.all(this.urls.map((url) => this.#proxy("agents", url)));
    const common = ["--server", servers.join(), "--join-token-file", join(this.data, "join.token")];
    const agents = this.nodes.map((node) => {
      const own = ["--name", node, "--state", join(this.directory, "state", node), "--drain", "1s"];
      return this.#spawn("agent", [...common, ...own], { FAULT_HOST: join(this.hosts, node) });
    });
    await Promise.all(agents.map((agent) => agent.printed(/"msg":"connected"/)));
  }

  /** As systemd would: a service that starts while Redis is down says so and exits. */
  restartExited(spared = new Set<unknown>()) {
    if (this.isStopped) return;
    for (const service of this.services) if (!service.isRunning && !spared.has(service)) service.start();
  }

  async stop() {
    this.isStopped = true;
    await Promise.all(this.services.map((service) => service.stop("SIGKILL")));
    this.privateRedis?.signal("SIGKILL");
    for (const proxy of Object.values(this.proxies).flat()) proxy.close();
    rmSync(this.directory, { recursive: true, force: true, maxRetries: 5 });
  }

  async #startRedis() {
    if (this.privateRedis) {
      await this.#startController("server");
      return `unix://${this.data}/redis/redis.sock`;
    }
    const durable = ["--appendonly", "yes", "--appendfsync", "always"];
    const { service, url } = await startRedisProcess(join(this.directory, "redis"), durable);
    this.processes.redis = [service];
    return url;
  }

  async #startController(command: "controller" | "server", extraArgs: string[] = []) {
    const args = ["--data", this.data, ...CONTROLLER_ARGS, ...extraArgs, "--listen", "127.0.0.1:0"];
    const service = this.#spawn(command, args);
    const url = (await service.printed(/"url":"([^"]+)","msg":"listening"/))[1]!;
    // Started again, it is where its agents look for it.
    service.args = service.args.with(-1, new URL(url).host);
    this.urls.push(url);
  }

  #spawn(command: string, args: string[], env?: Record<string, string>) {
    const service = new Service(process.execPath, [this.program, command, ...args], env);
    (this.processes[command] ??= []).push(service);
    return service;
  }

  async #proxy(kind: string, target: string) {
    const proxy = await startProxy(target);
    (this.proxies[kind] ??= []).push(proxy);
    return proxy.url;
  }
}
