import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { NodeStatus } from "../../shared/protocol/api/nodes.ts";
import type { RunSummary, RunView } from "../../shared/protocol/api/runs.ts";
import type { Api } from "./api.ts";
import { type Cluster, KEEP_RUNS } from "./cluster.ts";
import type { Inspection } from "./history.ts";
import { readHost } from "./hosts.ts";
import { Loops } from "./loops.ts";
import type { Secret } from "./secret.ts";

/** Records each run before retention deletes it, and compares idle nodes with what Mosa says of them. */
export class Observer {
  readonly runs = new Map<string, RunView>();
  readonly seenEnded = new Map<string, string>();
  readonly incompleteNodes = new Set<string>();
  readonly deletedFromOpenRollouts = new Set<string>();
  readonly inspections: Inspection[] = [];
  readonly loops = new Loops();
  readonly #inspected = new Map<string, Inspection>();

  constructor(
    readonly cluster: Cluster,
    readonly api: Api,
    readonly secret: Secret,
  ) {}

  start() {
    // A loop for each controller: runs go on only while one of them works, and that one then answers.
    for (const api of this.api.urls.map((url) => this.api.at(url))) {
      this.loops.repeat(250, async () => this.record(api, (await api.get("/v1/runs?limit=100")).items));
    }
    this.loops.repeat(1000, () => this.#lookFurtherBack());
    this.loops.repeat(150, () => this.inspect());
    this.loops.repeat(100, () => this.cluster.privateRedis?.sample());
  }

  async record(api: Api, listed: RunSummary[]) {
    const ended = listed.filter(({ id, endedAt }) => endedAt !== null && !this.seenEnded.has(id));
    for (const { node } of ended) {
      if (ended.filter((run) => run.node === node).length >= KEEP_RUNS - 1) this.incompleteNodes.add(node);
    }
    for (const summary of listed) {
      const known = this.runs.get(summary.id);
      // An answer that took long may be older than what is known.
      if (!known?.endedAt || summary.endedAt)
        this.runs.set(summary.id, { steps: [], diagnostics: [], ...known, ...summary });
    }
    await Promise.all(ended.map((run) => this.#recordEnded(api, run)));
  }

  /** A node counts only if Mosa says the same of it before and after its files are read. */
  async inspect() {
    const isIdle = ({ queue }: NodeStatus) => queue.length === 0;
    const idle: NodeStatus[] = (await this.api.list("/v1/nodes")).filter(isIdle);
    const hosts = idle.map(({ name }) => readHost(join(this.cluster.hosts, name), this.secret.values));
    const after: NodeStatus[] = await this.api.list("/v1/nodes");
    for (const [index, status] of idle.entries()) {
      const { name: node, state, revision } = status;
      const inspection = { node, state, revision, ...hosts[index]! };
      const isSteady = after.some((other) => isDeepStrictEqual({ ...other, tags: status.tags }, status));
      if (!isSteady || isDeepStrictEqual(this.#inspected.get(node), inspection)) continue;
      this.#inspected.set(node, inspection);
      this.inspections.push(inspection);
    }
  }

  async #recordEnded(api: Api, { id, node }: RunSummary) {
    const run: RunView | undefined = await api.find(`/v1/runs/${id}`);
    if (this.seenEnded.has(id)) return;
    if (!run) return void this.incompleteNodes.add(node);
    this.runs.set(id, run);
    this.seenEnded.set(id, run.state);
    // Asked for only so that it is searched for the secret.
    await api.find(`/v1/runs/${id}/output`);
  }

  /** Finds runs that ended long after they were queued, and those that the open rollout has lost. */
  async #lookFurtherBack() {
    const { api } = this;
    const known = [...this.runs.values()];
    const listed: RunSummary[] = (await api.get("/v1/runs?limit=1000")).items;
    await this.record(api, listed);
    const [rollout] = (await api.get("/v1/rollouts?limit=1")).items;
    // One that was rolled back by hand may have been finished for a while.
    if (!rollout || rollout.endedAt !== null || (rollout.rollback && !rollout.options.autoRollback)) return;
    const ids = new Set(listed.map(({ id }) => id));
    for (const { id } of known.filter((run) => run.rollout === rollout.id && !ids.has(run.id))) {
      const isGone = !(await api.find(`/v1/runs/${id}`));
      if (isGone && (await api.get(`/v1/rollouts/${rollout.id}`)).endedAt === null)
        this.deletedFromOpenRollouts.add(id);
    }
  }
}
