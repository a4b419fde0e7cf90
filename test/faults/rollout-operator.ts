import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { RolloutAction, RolloutSummary } from "../../shared/protocol/api/rollouts.ts";
import type { Api } from "./api.ts";
import type { Cluster } from "./cluster.ts";
import type { PushedRevision } from "./history.ts";
import { commandFor, policyAt } from "./policy.ts";
import type { Secret } from "./secret.ts";

interface Scenario {
  commands?: string[];
  options?: object;
  /** Its version fails the health check on every node but the first, which is usually the canary. */
  isUnhealthy?: boolean;
  /** Done once, while the second wave or a later one runs. `cancel` is for one node's run. */
  midway?: RolloutAction | "cancel";
  /** Rolled back by hand once it has settled. */
  isRolledBack?: boolean;
}

const ALL_COMMANDS = ["before", "health", "after"];

/** The first two touch every feature, so that a short campaign does. So does the second half. */
const SCENARIOS: Scenario[] = [
  { commands: ALL_COMMANDS, isUnhealthy: true, options: { autoRollback: true } },
  { options: { canary: 0 }, isRolledBack: true },
  { midway: "cancel" },
  { commands: ALL_COMMANDS, options: { bakeMs: 250 }, midway: "pause" },
  { commands: ALL_COMMANDS, isUnhealthy: true, isRolledBack: true },
  { commands: ALL_COMMANDS, options: { hooksOn: "name=node-1" } },
  { commands: ALL_COMMANDS, midway: "rollback" },
  { commands: ALL_COMMANDS, isUnhealthy: true },
  // It supersedes the one before, which has halted.
  { commands: ALL_COMMANDS, isUnhealthy: true, options: { autoRollback: true } },
  { commands: ["health"], midway: "abort" },
];

const MOST_RETRIES = 3;

/** Rolls out one version after another, each by the next scenario. */
export class RolloutOperator {
  readonly revisions = new Map<string, PushedRevision>();
  readonly actions: { rollout: string; action: string; isAcknowledged: boolean }[] = [];
  /** The index of each revision's scenario. */
  readonly #scenarios = new Map<string, number>();
  readonly waveSize: number;
  version = 0;
  /** The index of the scenario to begin with. */
  firstScenario = 0;

  constructor(
    readonly cluster: Cluster,
    readonly api: Api,
    readonly secret: Secret,
    readonly cancelRun: (id: string) => Promise<unknown>,
  ) {
    this.waveSize = Math.max(2, Math.floor(cluster.nodes.length / 4));
  }

  /** Takes the next action. It follows from what the server says, since an unacknowledged one may have had effect. */
  async proceed() {
    const latest: RolloutSummary = (await this.api.get("/v1/rollouts?limit=1")).items[0];
    const index = this.#scenarios.get(latest.revision);
    const action = this.#nextAction(latest, index === undefined ? {} : SCENARIOS[index]!);
    const next = index === undefined ? this.firstScenario : (index + 1) % SCENARIOS.length;
    if (action) await this.#act(latest.id, action);
    else if (latest.settled) await this.start(next);
  }

  /** Without a scenario, the rollout has no options but its wave size. */
  async start(index?: number): Promise<string> {
    const { commands = [], options, isUnhealthy } = index === undefined ? {} : SCENARIOS[index]!;
    const { revision, version } = await this.#push();
    if (index !== undefined) this.#scenarios.set(revision, index);
    for (const node of isUnhealthy ? this.cluster.nodes.slice(1) : [])
      writeFileSync(join(this.cluster.hosts, node, `unhealthy-${version}`), "");
    const { id } = await this.api.post("/v1/rollouts", {
      revision,
      batch: this.waveSize,
      timeoutMs: 60_000,
      ...Object.fromEntries(commands.map((name) => [name, commandFor(name, version)])),
      ...options,
    });
    return id;
  }

  async #push() {
    const version = ++this.version;
    const lowest = this.secret.acknowledged.serial;
    const revision = await this.api.push(policyAt(this.cluster.hosts, version));
    this.revisions.set(revision, { version, serials: [lowest, this.secret.values.length - 1] });
    return { revision, version };
  }

  #nextAction({ id, state, settled, rollback, wave }: RolloutSummary, scenario: Scenario) {
    const times = (name: string) =>
      this.actions.filter(({ rollout, action }) => rollout === id && action === name).length;
    const { midway, isUnhealthy, isRolledBack } = scenario;
    if (!settled) return midway && times(midway) === 0 && (wave?.number ?? 0) > 1 ? midway : undefined;
    if (state === "paused") return "resume";
    if (state === "halted" && (rollback || !isUnhealthy) && times("retry") < MOST_RETRIES) return "retry";
    return isRolledBack && !rollback ? "rollback" : undefined;
  }

  async #act(rollout: string, action: RolloutAction | "cancel") {
    const record = { rollout, action, isAcknowledged: false };
    if (action === "cancel") {
      const { nodes } = await this.api.get(`/v1/rollouts/${rollout}`);
      const started = nodes.find(({ state }: { state: string }) =>
        /observing|evaluating|applying/.test(state),
      );
      if (!started) return;
      this.actions.push(record);
      await this.cancelRun(started.run);
    } else {
      this.actions.push(record);
      await this.api.post(`/v1/rollouts/${rollout}/${action}`);
    }
    record.isAcknowledged = true;
  }
}
