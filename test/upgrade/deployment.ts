import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pLimit from "p-limit";
import { ApiClient } from "../support/api-client.ts";
import { runProgram, type RunOptions } from "../support/cli.ts";
import { startRedis, type TestRedis } from "../support/redis.ts";
import { freePort, Service } from "../support/service.ts";
import { outputOf } from "../support/throwaway-host.ts";
import type { Build } from "./releases.ts";

/** A controller and a worker beside a Redis of their own, or `mosa server` with its private one. */
export type Layout = "services" | "server";

/** A server that keeps its address and its data while its build is replaced, and the agents that use it. */
export class Deployment extends ApiClient {
  readonly directory = mkdtempSync(join(tmpdir(), "mosa-upgrade-"));
  data = join(this.directory, "data");
  #redis: TestRedis | undefined;
  #controller: Service | undefined;
  #worker: Service | undefined;
  readonly #processes: Service[] = [];
  /** Dozens of processes that start at once would starve the server until requests time out. */
  readonly #limit = pLimit(3);

  static async create(layout: Layout) {
    const deployment = new Deployment();
    deployment.url = `http://127.0.0.1:${await freePort()}`;
    if (layout === "services") deployment.#redis = await startRedis(join(deployment.directory, "redis"));
    return deployment;
  }

  /** The controller and the worker start at the same moment, so both may find data to migrate. */
  async startServer(build: Build, args: string[] = []) {
    const common = ["--data", this.data, "--listen", new URL(this.url).host, ...args];
    if (this.#redis) {
      this.#controller = this.spawn([build.mosa, "controller", "--redis", this.#redis.url, ...common]);
      this.#worker = this.spawn([build.mosa, "worker", "--redis", this.#redis.url]);
    } else {
      this.#controller = this.spawn([build.mosa, "server", ...common]);
    }
    await this.#controller.printed(/"msg":"listening"/);
    await (this.#worker ?? this.#controller).printed(/worker started/);
    this.token ??= readFileSync(join(this.data, "admin.token"), "utf8").trim();
  }

  /** A second controller on the same Redis. Returns its URL. */
  async addController(build: Build, args: string[]) {
    const common = ["--data", this.data, "--redis", this.#redis!.url, "--listen", "127.0.0.1:0"];
    const controller = this.spawn([build.mosa, "controller", ...common, ...args]);
    return (await controller.printed(/"url":"([^"]+)","msg":"listening"/))[1]!;
  }

  async stopController() {
    await this.#controller?.stop();
  }

  /** Does nothing to `mosa server`, whose worker cannot be stopped alone. */
  async stopWorker() {
    await this.#worker?.stop();
  }

  async stopServer(signal?: NodeJS.Signals) {
    await Promise.all([this.#controller?.stop(signal), this.#worker?.stop(signal)]);
  }

  /** Loads a backup into a new data directory, for `mosa server` to use from then on. */
  async restore(build: Build, backup: string) {
    await this.#redis?.stop();
    this.#redis = this.#worker = undefined;
    this.data = join(this.directory, "restored");
    await this.cli(build, ["restore", backup, "--data", this.data]);
  }

  /** `command` is what follows `node`, up to the agent's flags. */
  startAgent(command: string[], name: string, joinTokenFile = join(this.data, "join.token")) {
    const identity = ["--name", name, "--state", this.stateOf(name), "--join-token-file", joinTokenFile];
    return this.#limit(async () => {
      const agent = this.spawn([...command, "--server", this.url, ...identity]);
      await agent.printed(/"msg":"connected"/);
      return agent;
    });
  }

  stateOf(node: string) {
    return join(this.directory, "state", node);
  }

  spawn(args: string[], env?: Record<string, string>) {
    const service = new Service(process.execPath, args, env);
    this.#processes.push(service);
    return service;
  }

  /** Runs a command as the admin. */
  mosa(build: Build, args: string[], options: RunOptions = {}) {
    return this.#limit(() =>
      runProgram(process.execPath, [build.mosa, ...args], { env: this.env, ...options }),
    );
  }

  /** What a command prints. It must succeed. */
  async cli(build: Build, args: string[], options?: RunOptions) {
    return outputOf(await this.mosa(build, args, options), `mosa ${args.join(" ")} of ${build.name}`);
  }

  /** Every item of a paged list. */
  async list(path: string, token = this.token) {
    const items = [];
    for (let cursor: string | null = ""; cursor !== null;) {
      const query: string = cursor && `${path.includes("?") ? "&" : "?"}cursor=${encodeURIComponent(cursor)}`;
      const { status, body } = await this.request("GET", path + query, undefined, { token });
      if (status !== 200) throw new Error(`GET ${path}: ${status} ${JSON.stringify(body)}`);
      items.push(...body.items);
      cursor = body.next;
    }
    return items;
  }

  /** The errors that the present server has logged. */
  get errors() {
    const lines = [this.#controller, this.#worker].flatMap((service) => service?.output.split("\n") ?? []);
    return lines.filter((line) => /"level":"(error|fatal)"/.test(line));
  }

  async stop() {
    // A killed `mosa server` would leave its Redis running.
    await this.stopServer();
    await Promise.all(this.#processes.map((service) => service.stop("SIGKILL")));
    await this.#redis?.stop();
    rmSync(this.directory, { recursive: true, force: true, maxRetries: 3 });
  }
}
