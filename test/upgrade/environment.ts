import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { FileTree } from "../support/files.ts";
import type { Service } from "../support/service.ts";
import { awaiting, linesOf } from "../support/steps.ts";
import { until } from "../support/until.ts";
import type { Deployment } from "./deployment.ts";
import type { Release } from "./releases.ts";

/** One scenario's part of a deployment: an environment, its nodes, and a directory that their policies write to. */
export class Environment {
  readonly agents = new Map<string, Service>();
  readonly #directory: string;

  constructor(
    readonly name: string,
    readonly server: Deployment,
    readonly release: Release,
  ) {
    this.#directory = join(server.directory, "environments", name);
    mkdirSync(this.#directory, { recursive: true });
  }

  path(name: string) {
    return join(this.#directory, name);
  }

  read(name: string) {
    return existsSync(this.path(name)) ? readFileSync(this.path(name), "utf8") : undefined;
  }

  write(name: string, content = "") {
    writeFileSync(this.path(name), content);
  }

  /** Enrols a node, by default with the release's agent, and gives its full name. */
  async addNode(suffix: string, command = [this.release.mosa, "agent"]) {
    const node = `${this.name}-${suffix}`;
    const { token } = await this.addToken({ role: "join", node });
    this.write(`${node}.token`, token);
    this.agents.set(node, await this.server.startAgent(command, node, this.path(`${node}.token`)));
    return node;
  }

  addNodes(...suffixes: string[]) {
    return Promise.all(suffixes.map((suffix) => this.addNode(suffix)));
  }

  /** Adds a node whose next run starts `blockingExec`. It has the one-file agent. */
  async addBlockingNode() {
    const node = await this.addNode("a", [this.release.oneFileAgent]);
    this.write(`${node}.done`);
    await this.rollOut(this.policy("v1", this.blockingExec));
    rmSync(this.path(`${node}.done`));
    return node;
  }

  addToken(fields: object) {
    return this.server.api("POST", "/v1/tokens", { environments: [this.name], ...fields });
  }

  async stopAgent(node: string, signal?: NodeJS.Signals) {
    await this.agents.get(node)!.stop(signal);
    await until(`${node} is absent`, async () => !(await this.status(node)).connected);
  }

  /** On the state that it had, and with the same build unless there is another `command`. */
  async startAgent(node: string, command?: string[]) {
    const agent = this.agents.get(node)!;
    if (command) this.agents.set(node, await this.server.startAgent(command, node));
    else await agent.start().printed(/"msg":"connected"/);
  }

  status(node: string) {
    return this.server.api("GET", `/v1/nodes/${node}`);
  }

  /** A policy that writes `version` to a file named after each node. */
  policy(version: string, more = "") {
    return `node default {\n  file { "${this.#directory}/\${node.name}": content => '${version}' }\n  ${more}\n}\n`;
  }

  /** An exec that logs each of its starts, and ends once the test writes the file `go`. */
  get blockingExec() {
    const done = `${this.#directory}/\${node.name}.done`;
    const command = `echo step \${node.name} >> ${this.path("log")}; ${awaiting(this.path("go"))}; touch ${done}`;
    return `exec { 'block': command => "${command}", creates => "${done}" }`;
  }

  /** Rollout options that log each hook. */
  get hooks() {
    const logged = (word: string) => `echo ${word} $MOSA_NODE >> ${this.path("log")}`;
    return { before: logged("before"), after: logged("after") };
  }

  get log() {
    return existsSync(this.path("log")) ? linesOf(this.path("log")) : [];
  }

  reaches(node: string, version: string) {
    return until(`${node} has ${version}`, () => this.read(node) === version);
  }

  push(policy: string | FileTree) {
    return this.server.push(policy, this.name);
  }

  async startRollout(policy: string | FileTree, options: object = {}): Promise<string> {
    const body = { revision: await this.push(policy), canary: 0, batch: "100%", ...options };
    return (await this.server.api("POST", "/v1/rollouts", body)).id;
  }

  rollout(id: string) {
    return this.server.api("GET", `/v1/rollouts/${id}`);
  }

  /** Waits until a rollout settles, which must be in this state. */
  async settles(id: string, state: string) {
    const rollout = await until(`rollout ${id} of ${this.name} settles`, async () => {
      const view = await this.server.api("GET", `/v1/rollouts/${id}?waitMs=5000`);
      return view.settled && view;
    });
    if (rollout.state !== state)
      throw new Error(`Expected a rollout that is ${state}: ${JSON.stringify(rollout)}`);
    return rollout;
  }

  async rollOut(policy: string | FileTree, options?: object, state = "done"): Promise<string> {
    return (await this.settles(await this.startRollout(policy, options), state)).id;
  }

  async act(id: string, action: string, state: string) {
    await this.server.api("POST", `/v1/rollouts/${id}/${action}`);
    return this.settles(id, state);
  }

  async startPreview(policy: string | FileTree, options: object = {}): Promise<string> {
    return (await this.server.api("POST", "/v1/previews", { revision: await this.push(policy), ...options }))
      .id;
  }

  previewDone(id: string) {
    return until(`preview ${id} of ${this.name} is done`, async () => {
      const preview = await this.server.api("GET", `/v1/previews/${id}?waitMs=5000`);
      return preview.state === "done" && preview;
    });
  }

  setSecret(name: string, value: string, select?: string) {
    return this.server.api("PUT", `/v1/secrets/${this.name}/${name}`, { value, select });
  }
}
