import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { expect, onTestFinished } from "vitest";
import type { PreviewView } from "../../shared/protocol/api/previews.ts";
import { Scenario } from "../rollouts/scenario.ts";
import type { Fleet } from "../support/fleet.ts";
import { until } from "../support/until.ts";

export const PRUNES = "name: site\nprune: true\n";
export const KEEPS = "name: site\n";

/** An environment with agents of its own, and so fresh ledgers. Each node has a directory, which policies call `$dir`. */
export class PrunedSite extends Scenario {
  readonly nodes: string[] = [];

  constructor(
    fleet: Fleet,
    readonly environment: string,
  ) {
    super(fleet, environment);
  }

  /** Its agents end with the test. */
  static async start(fleet: Fleet, environment: string, count = 1) {
    const site = new PrunedSite(fleet, environment);
    onTestFinished(() => site.stop());
    await Promise.all(Array.from({ length: count }, () => site.addNode()));
    return site;
  }

  get node() {
    return this.nodes[0]!;
  }

  async addNode() {
    const name = `${this.environment}-${this.nodes.length + 1}`;
    this.nodes.push(name);
    mkdirSync(this.path(name));
    await this.connect(name);
    await this.fleet.api("PUT", `/nodes/${name}/configuration`, { name, chef_environment: this.environment });
    return name;
  }

  connect(node = this.node) {
    return this.fleet.addAgent(node);
  }

  async disconnect(node = this.node) {
    await this.fleet.agents.get(node)!.stop("SIGTERM");
    await until(`${node} is away`, async () => !(await this.status(node)).connected);
  }

  async stop() {
    await Promise.all(this.nodes.map((node) => this.fleet.agents.get(node)!.stop("SIGKILL")));
  }

  files(declarations: string, settings: string | null = PRUNES) {
    const manifest = `node default {\n$dir = "${this.directory}/\${node.name}"\n${declarations}\n}\n`;
    return { "site.ms": manifest, ...(settings !== null && { "mosa.yaml": settings }) };
  }

  push(declarations: string, settings?: string | null) {
    return this.fleet.push(this.files(declarations, settings), this.environment);
  }

  /** Assigns a policy to the first node, and runs it, whatever that removes. */
  async run(declarations: string, settings?: string | null, options?: object) {
    await this.fleet.assign(this.files(declarations, settings), [this.node], this.environment);
    return this.fleet.run(this.node, { allowMassRemoval: true, ...options });
  }

  async rollOut(declarations: string, settings?: string | null, options: object = {}) {
    const body = { revision: await this.push(declarations, settings), canary: 0, batch: "100%", ...options };
    return this.settled((await this.fleet.api("POST", "/v1/rollouts", body)).id);
  }

  async apply(declarations: string, settings?: string | null, options?: object) {
    const rollout = await this.rollOut(declarations, settings, options);
    expect(rollout.state, rollout.reason).toBe("done");
    return rollout;
  }

  async preview(declarations: string, settings?: string | null, options: object = {}) {
    const revision = await this.push(declarations, settings);
    const { id } = await this.fleet.api("POST", "/v1/previews", { revision, diff: true, ...options });
    return until("the preview is done", async () => {
      const view: PreviewView = await this.fleet.api("GET", `/v1/previews/${id}?waitMs=5000`);
      return view.state === "done" && view;
    });
  }

  /** What the CLI prints, without the site's directory. */
  async mosa(...args: string[]) {
    const result = await this.fleet.mosa(args);
    return { ...result, text: (result.stdout + result.stderr).replaceAll(this.directory, "") };
  }

  status(node = this.node) {
    return this.fleet.api("GET", `/v1/nodes/${node}`);
  }

  at(name: string, node = this.node) {
    return this.path(`${node}/${name}`);
  }

  read(name: string, node = this.node) {
    return existsSync(this.at(name, node)) ? readFileSync(this.at(name, node), "utf8") : null;
  }

  list(node = this.node) {
    return readdirSync(this.path(node)).sort();
  }
}

export const file = (name: string, content = name, more = "") =>
  `file { "$dir/${name}": content => "${content}\\n", ${more} }\n`;

/** Such as `a: kept`. */
export const reasons = ({ leftBehind }: { leftBehind: readonly { thing: string; reason: string }[] }) =>
  leftBehind.map(({ thing, reason }) => `${thing.split(/[/:]/).at(-1)}: ${reason}`).sort();
