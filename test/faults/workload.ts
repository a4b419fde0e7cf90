import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../support/until.ts";
import type { Api } from "./api.ts";
import type { Chance } from "./chance.ts";
import type { Cluster } from "./cluster.ts";
import { Loops } from "./loops.ts";
import { RolloutOperator } from "./rollout-operator.ts";
import type { Secret } from "./secret.ts";

const SCHEDULES = [
  { name: "converge", select: "name!=node-1" },
  { name: "drift", dryRun: true },
];

/** An operator who keeps rolling out, queueing runs, editing nodes and rotating a secret, and notes the answers. */
export class Workload {
  readonly acceptedRuns: string[] = [];
  readonly cancelRequests: string[] = [];
  readonly acknowledgedTags: { node: string; tag: string }[] = [];
  readonly rollouts: RolloutOperator;
  readonly loops = new Loops();

  constructor(
    readonly cluster: Cluster,
    readonly api: Api,
    readonly secret: Secret,
    readonly chance: Chance,
  ) {
    this.rollouts = new RolloutOperator(cluster, api, secret, (id) => this.#cancel(id));
  }

  async createSchedules() {
    const everyMs = Math.max(2000, this.cluster.nodes.length * 500);
    for (const schedule of SCHEDULES) await this.api.post("/v1/schedules", { ...schedule, everyMs });
  }

  async start() {
    await this.setSchedules("resume");
    this.loops.repeat(100, () => this.rollouts.proceed());
    this.loops.repeat(400, () => this.#queueRun());
    this.loops.repeat(200, () => this.#tag());
    this.loops.repeat(1000, () => this.secret.rotate(this.api));
    this.loops.repeat(5000, () => this.api.post("/v1/secrets/rotate-key", {}));
  }

  /** Asks for nothing more. Rollouts and runs that are under way go on. */
  async stop() {
    await Promise.all([this.loops.stop(), this.setSchedules("pause")]);
  }

  async setSchedules(action: "pause" | "resume") {
    for (const { name } of SCHEDULES)
      await until(`schedule ${name} takes '${action}'`, () =>
        this.api.post(`/v1/schedules/${name}/${action}`),
      );
  }

  async #queueRun() {
    const { api, chance } = this;
    const node = chance.pick(this.cluster.nodes);
    if ((await api.get(`/v1/nodes/${node}`)).queue.length >= 2) return;
    const [run] = (await api.post("/v1/runs", { nodes: [node], timeoutMs: 60_000 })).runs;
    if (!run) return;
    this.acceptedRuns.push(run.id);
    if (chance.between(0, 6) > 0) return;
    await sleep(chance.between(0, 400));
    await this.#cancel(run.id);
  }

  #cancel(id: string) {
    this.cancelRequests.push(id);
    return this.api.post(`/v1/runs/${id}/cancel`);
  }

  async #tag() {
    const node = this.chance.pick(this.cluster.nodes);
    const tag = `t${this.chance.between(0, 2 ** 31)}`;
    const path = `/nodes/${node}/configuration`;
    const { body, headers } = await this.api.request("GET", path);
    const edited = { ...body, normal: { tags: [...(body.normal.tags ?? []), tag] } };
    await this.api.request("PUT", path, edited, { headers: { "if-match": headers.get("etag")! } });
    this.acknowledgedTags.push({ node, tag });
  }
}
