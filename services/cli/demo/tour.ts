import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { isDeepStrictEqual } from "node:util";
import type { NodeStatus } from "../../../shared/protocol/api/nodes.ts";
import type { RolloutSummary, RolloutView } from "../../../shared/protocol/api/rollouts.ts";
import { SECOND } from "../../../shared/protocol/duration.ts";
import { messageOf, UserError } from "../../../shared/protocol/errors.ts";
import { painterFor, printResult } from "../support/output.ts";
import { appUrl, type DemoFleet, type DemoNode, MOSA } from "./fleet.ts";
import type { Sandbox } from "./sandbox.ts";

const EXAMPLE = new URL("../../docs/examples/web-app", import.meta.url);
const ROLL_OUT = ["rollout", "start", "policy", "--batch", "2", "--yes"];
const NOTICE = /^ *file \{ "\$directory\/NOTICE":[^}]*\}\n\n/m;

/** Runs the commands that an operator would, and checks each outcome. */
export class Tour {
  readonly #paint = painterFor(process.stdout);

  constructor(
    private readonly sandbox: Sandbox,
    private readonly fleet: DemoFleet,
  ) {}

  async run(): Promise<void> {
    cpSync(EXAMPLE, this.sandbox.path("policy"), { recursive: true });
    await this.#rollOut();
    await this.#runAgain();
    const template = this.sandbox.path("policy", "templates", "config.json");
    const good = readFileSync(template, "utf8");
    writeFileSync(template, good.replace('"message"', '"mesage"'));
    const halted = await this.#rollOutBrokenRevision();
    writeFileSync(template, good);
    await this.#rollBack(halted);
    await this.#prune();
  }

  async #rollOut(): Promise<void> {
    this.#heading("1. Roll a web app out, with its own config on each node");
    check((await this.#mosa(...ROLL_OUT)) === 0, "the rollout is done");
    await this.#checkApps(this.fleet.nodes);
    this.#printSuccess("Every node answers, each with its own name.");
  }

  async #runAgain(): Promise<void> {
    this.#heading("2. Run it again");
    await this.#mosa("run", "--select", "name=web-*");
    const nodes = await this.fleet.client.list<NodeStatus>("/v1/nodes");
    check(
      nodes.every(({ lastRun }) => lastRun?.state === "unchanged"),
      "a second run changes nothing",
    );
    this.#printSuccess("The second run changed nothing.");
  }

  async #rollOutBrokenRevision(): Promise<string> {
    this.#heading("3. Roll out a broken revision, with a typing error in the app's config");
    const { client, nodes } = this.fleet;
    const before = await Promise.all(nodes.map((node) => this.#stateOf(node)));
    await this.#mosa(...ROLL_OUT);
    const [newest] = await client.list<RolloutSummary>("/v1/rollouts", {}, 1);
    const rollout = await client.get<RolloutView>(`/v1/rollouts/${newest?.id}`);
    const reached = rollout.nodes.filter(({ state }) => state !== "pending");
    const canary = reached[0]?.name;
    check(rollout.state === "halted" && reached.length === 1, "the rollout halts at the canary");

    for (const [index, node] of nodes.entries()) {
      const isUntouched = isDeepStrictEqual(await this.#stateOf(node), before[index]);
      check(isUntouched === (node.name !== canary), `only the canary, ${canary}, is touched`);
    }
    await this.#checkApps(nodes.filter(({ name }) => name !== canary));
    this.#printSuccess(`It halted at the canary, ${canary}. The other four are untouched.`);
    return rollout.id;
  }

  async #rollBack(id: string): Promise<void> {
    this.#heading("4. Roll it back");
    check((await this.#mosa("rollout", "rollback", id)) === 0, "the rollback succeeds");
    await this.#checkApps(this.fleet.nodes);
    this.#printSuccess("All five answer again.");
  }

  async #prune(): Promise<void> {
    this.#heading("5. Delete a file from the policy");
    const haveNotice = (): DemoNode[] =>
      this.fleet.nodes.filter(({ directory }) => existsSync(join(directory, "NOTICE")));
    check(haveNotice().length === this.fleet.nodes.length, "every node has the file");
    const manifest = this.sandbox.path("policy", "site.ms");
    writeFileSync(manifest, readFileSync(manifest, "utf8").replace(NOTICE, ""));
    check((await this.#mosa(...ROLL_OUT)) === 0, "the rollout is done");
    check(haveNotice().length === 0, "the file is removed");
    this.#printSuccess("What left the policy has left all five nodes.");
  }

  /** All that a run on the node would alter. */
  async #stateOf({ name, directory }: DemoNode): Promise<unknown[]> {
    const { revision, lastRun } = await this.fleet.client.get<NodeStatus>(`/v1/nodes/${name}`);
    return [revision, lastRun, readFileSync(join(directory, "config.json"), "utf8")];
  }

  async #checkApps(nodes: readonly DemoNode[]): Promise<void> {
    printResult("");
    for (const node of nodes) {
      const [name, url] = [node.name, appUrl(node)];
      const answer = await pageAt(url).catch(messageOf);
      printResult(`GET ${url}  ${answer.trim()}`);
      check(answer === `Hello from ${name}\n`, `${name} answers with its own name`);
    }
  }

  #mosa(...args: string[]): Promise<number | null> {
    const words = args.map((word) => (word.includes("*") ? `'${word}'` : word));
    printResult(this.#paint("cyan", `$ mosa ${words.join(" ")}`));
    const { url, token } = this.fleet.client.endpoint;
    return this.sandbox.run([...MOSA, ...args], { MOSA_URL: url, MOSA_TOKEN: token });
  }

  #heading(title: string): void {
    printResult(`\n${this.#paint("bold", title)}\n`);
  }

  #printSuccess(outcome: string): void {
    printResult(`\n${this.#paint("green", outcome)}`);
  }
}

function check(holds: boolean, expectation: string): void {
  if (!holds) throw new UserError(`The demo expects that ${expectation}, and that is not so.`);
}

function pageAt(url: string): Promise<string> {
  return new Promise((resolve, reject) => {
    const options = { agent: false, signal: AbortSignal.timeout(30 * SECOND) };
    get(url, options, (response) => resolve(text(response))).on("error", reject);
  });
}
