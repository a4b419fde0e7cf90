import { setTimeout as sleep } from "node:timers/promises";
import type { Chance } from "./chance.ts";
import type { Cluster } from "./cluster.ts";

/** Each step's stage. `restart` is a refresh that a change of `configure` makes owed. */
export const STAGES: Record<string, number> = { left: 1, right: 1, configure: 2, restart: 3 };

export function policyAt(directory: string, version: number) {
  const log = (event: string) => `echo ${event} \${node.name} \\$MOSA_RUN $name >> ${directory}/ledger`;
  return `
    define single logged($name, $work, $unless = undef, $refresh_only = false) {
      exec { $name:
        command => "${log("start")}; $work; ${log("end")}",
        unless => $unless, refresh_only => $refresh_only, parallel => true,
      }
    }
    node default {
      $config = "${directory}/\${node.name}.config"
      logged { ['left', 'right']: work => 'sleep 0.1' }
      logged { 'configure':
        work => "echo ${version} > $config; sleep 0.1",
        unless => "grep -qx ${version} $config",
        depends => [logged['left'], logged['right']],
        notify => logged['restart'],
      }
      logged { 'restart': work => "sleep 0.1; cp $config $config.loaded", refresh_only => true }
    }`;
}

/** An operator who keeps queueing runs, rolling out and editing nodes, and notes what the server acknowledged. */
export class Workload {
  readonly acceptedRuns: string[] = [];
  readonly acknowledgedTags: { node: string; tag: string }[] = [];
  /** The first final state that each run was seen in. */
  readonly seenEnded = new Map<string, string>();
  readonly serverErrors: string[] = [];
  version = 0;
  #isStopped = false;
  #loops: Promise<void>[] = [];

  constructor(
    readonly cluster: Cluster,
    readonly chance: Chance,
    readonly batch: number,
  ) {}

  start() {
    const actions = [
      () => this.#queueRun(),
      () => this.#tag(),
      () => this.rollOut(),
      () => this.#watchRuns(),
    ];
    this.#loops = actions.map(async (action) => {
      while (!this.#isStopped) {
        // A refusal or a time-out acknowledges nothing.
        await action().catch(() => {});
        await sleep(150);
      }
    });
  }

  async stop() {
    this.#isStopped = true;
    await Promise.all(this.#loops);
  }

  async call(method: string, path: string, body?: unknown, headers?: Record<string, string>) {
    const url = this.chance.pick(this.cluster.urls);
    const response = await this.cluster.fleet.request(method, path, body, { url, headers });
    if (response.status === 500) this.serverErrors.push(`${method} ${path}`);
    if (response.status >= 300) throw new Error(`${method} ${path}: ${JSON.stringify(response.body)}`);
    return response;
  }

  /** Starts the next version, unless a rollout is still going. */
  async rollOut() {
    const { items } = (await this.call("GET", "/v1/rollouts?limit=1")).body;
    if (items[0]?.state === "running") return undefined;
    const base64 = Buffer.from(policyAt(this.cluster.directory, ++this.version)).toString("base64");
    const { revision } = (await this.call("POST", "/v1/revisions", { files: [{ path: "site.ms", base64 }] }))
      .body;
    return (await this.call("POST", "/v1/rollouts", { revision, batch: this.batch, timeoutMs: 60_000 })).body
      .id as string;
  }

  async #queueRun() {
    const node = this.chance.pick(this.cluster.nodes);
    if ((await this.call("GET", `/v1/nodes/${node}`)).body.queue.length >= 2) return;
    const { runs } = (await this.call("POST", "/v1/runs", { nodes: [node], timeoutMs: 60_000 })).body;
    for (const { id } of runs) this.acceptedRuns.push(id);
    if (runs.length > 0 && this.chance.between(0, 10) === 0) {
      await sleep(this.chance.between(0, 400));
      await this.call("POST", `/v1/runs/${runs[0].id}/cancel`);
    }
  }

  async #tag() {
    const node = this.chance.pick(this.cluster.nodes);
    const tag = `t${this.chance.between(0, 2 ** 31)}`;
    const { body, headers } = await this.call("GET", `/nodes/${node}/configuration`);
    const edited = { ...body, normal: { tags: [...(body.normal.tags ?? []), tag] } };
    await this.call("PUT", `/nodes/${node}/configuration`, edited, { "if-match": headers.get("etag")! });
    this.acknowledgedTags.push({ node, tag });
  }

  async #watchRuns() {
    for (const { id, state, endedAt } of (await this.call("GET", "/v1/runs?limit=50")).body.items) {
      if (endedAt !== null && !this.seenEnded.has(id)) this.seenEnded.set(id, state);
    }
  }
}
