import { join } from "node:path";
import type { TestContext } from "vitest";
import { until } from "../support/until.ts";
import { Api } from "./api.ts";
import { Backups } from "./backups.ts";
import { seededChance } from "./chance.ts";
import { violationsIn } from "./checker.ts";
import { Cluster, type ClusterOptions, KEEP_RUNS } from "./cluster.ts";
import { isStored, readContents } from "./contents.ts";
import { coverageOf } from "./coverage.ts";
import { FaultInjector, type FaultOptions } from "./faults.ts";
import type { History } from "./history.ts";
import { readTrace } from "./hosts.ts";
import { Loops } from "./loops.ts";
import { Observer } from "./observer.ts";
import { policyAt } from "./policy.ts";
import { groupBy } from "./rules/lookups.ts";
import { onePrivateRedisKeepsTheData } from "./rules/storage.ts";
import { Secret } from "./secret.ts";
import { Workload } from "./workload.ts";

export interface CampaignOptions extends ClusterOptions, FaultOptions {
  seed: number;
  /** The index of the scenario that its rollouts begin with. */
  firstScenario?: number;
}

const BACKUP_PAUSE_MS = 8000;

/** How long the fleet has to reach each state that the campaign waits for. */
const SETTLE_MS = 120_000;

/** Works a cluster under faults, lets it settle, and checks what happened. */
export function runCampaign(options: CampaignOptions, { onTestFinished }: TestContext) {
  const cluster = new Cluster(options);
  let campaign: Campaign | undefined;
  onTestFinished(async () => {
    await Promise.all([campaign?.stop(), cluster.stop()]);
  });
  return cluster.startServices().then(() => (campaign = new Campaign(cluster, options)).run());
}

class Campaign {
  readonly secret = new Secret();
  readonly serverErrors: string[] = [];
  readonly backupLoop = new Loops();
  readonly api: Api;
  readonly workload: Workload;
  readonly observer: Observer;
  readonly backups: Backups;
  neverDeleted: string[] = [];

  constructor(
    readonly cluster: Cluster,
    readonly options: CampaignOptions,
  ) {
    const { secret } = this;
    const onAnswer = (request: string, status: number, text: string) => {
      if (status === 500) this.serverErrors.push(request);
      secret.search(`the answer to ${request}`, text);
    };
    const chance = seededChance(options.seed + 1);
    this.api = new Api(cluster.urls, cluster.token, onAnswer, chance);
    this.workload = new Workload(cluster, this.api, secret, chance);
    this.workload.rollouts.firstScenario = options.firstScenario ?? 0;
    this.observer = new Observer(cluster, this.api, secret);
    this.backups = new Backups(cluster, this.api, secret, chance);
  }

  async run() {
    const { cluster, options, workload } = this;
    await this.secret.rotate(this.api);
    // Retention must delete this revision, and keep the manifest that it shares with the first rollout's.
    const unused = await this.api.push({ "site.ms": policyAt(cluster.hosts, 1), "unused.txt": "unused" });
    await this.prepare();
    const injector = new FaultInjector(cluster, seededChance(options.seed), options);
    const firstHalf = Math.floor(options.count / 2);

    await workload.start();
    await injector.inject(firstHalf);
    this.requireOneRedis();
    // A backup that loses its controller leaves retention paused, so retention is judged before the first backup.
    await this.awaitRetention(unused);
    this.backupLoop.repeat(BACKUP_PAUSE_MS, () => this.takeBackups());
    await injector.inject(options.count - firstHalf);
    this.requireOneRedis();

    // Nothing more is asked of the fleet until it has been judged, since a new run would repair any damage.
    await this.stopWorkload();
    let history = await this.collect();
    const underFaults = coverageOf(history);
    if (violationsIn(history).length === 0) {
      await this.completeCoverage(history);
      await this.rollOutEverywhere();
      history = { ...(await this.collect()), finalVersion: workload.rollouts.version };
      history.privateRedis &&= await this.stopServer();
    }
    const violations = violationsIn(history);
    return { history, injected: injector.injected, underFaults, violations, errors: this.errors() };
  }

  async stop() {
    await Promise.all(
      [this.workload.loops, this.observer.loops, this.backupLoop].map((loops) => loops.stop()),
    );
  }

  async prepare() {
    await this.cluster.startAgents();
    this.observer.start();
    await this.rollOutEverywhere();
    await this.workload.createSchedules();
  }

  /** A fleet that is split between two Redis processes never settles, so this rule cannot wait for the history. */
  requireOneRedis() {
    const { privateRedis } = this.cluster;
    privateRedis?.sample();
    const [violation] = onePrivateRedisKeepsTheData({ privateRedis: privateRedis?.record() });
    if (violation) throw new Error(violation);
  }

  takeBackups() {
    const { workload, observer, secret } = this;
    return this.backups.takeTwo(() => ({
      tags: workload.acknowledgedTags.length,
      secretVersion: secret.acknowledged.version,
      rollouts: [...new Set([...observer.runs.values()].flatMap(({ rollout }) => rollout ?? []))],
      endedRuns: [...observer.seenEnded.keys()],
    }));
  }

  /** Waits until retention has deleted the unused revision, and the runs that are beyond the limit now. */
  async awaitRetention(unusedRevision: string) {
    const { api } = this;
    const surplus = await this.until("a node has more runs than are kept", async () => {
      const ended = [...this.observer.runs.values()].filter(({ endedAt }) => endedAt);
      const ids = [...groupBy(ended, ({ node }) => node).values()]
        .flatMap((runs) => runs.sort((a, b) => b.queuedAt.localeCompare(a.queuedAt)).slice(KEEP_RUNS))
        // An open rollout holds its runs.
        .flatMap(({ id, rollout }) => (rollout === null ? id : []));
      return ids.length > 0 && ids;
    });
    await this.until("retention has caught up", async () => {
      const runs = (await api.list("/v1/runs")).filter(({ id }) => surplus.includes(id));
      const revisions = (await isStored(api, unusedRevision)) ? [unusedRevision] : [];
      this.neverDeleted = [...runs.map(({ id }) => `run ${id}`), ...revisions.map((id) => `revision ${id}`)];
      return this.neverDeleted.length === 0;
    }).catch((error) => {
      if (this.neverDeleted.length === 0) throw error;
    });
  }

  async stopWorkload() {
    const supervisor = setInterval(() => this.cluster.restartExited(), 200);
    await Promise.all([this.workload.stop(), this.backupLoop.stop()]).finally(() =>
      clearInterval(supervisor),
    );
  }

  /** A short campaign's faults may end before the workload has done everything once. */
  async completeCoverage(history: History) {
    const { backupsRestored, backupsKilled, scheduledRuns, scheduledDryRuns } = coverageOf(history);
    const { workload } = this;
    const backups = backupsRestored && backupsKilled ? undefined : this.takeBackups();
    if (!scheduledRuns || !scheduledDryRuns) await workload.setSchedules("resume");
    await this.until("the workload has done everything", async () => {
      const counts = Object.entries(coverageOf({ ...history, ...(await this.progress()) }));
      const lacking = counts.filter(([, count]) => count === 0).map(([feature]) => feature);
      if (lacking.length === 0) return true;
      if (lacking.some((feature) => !/^(backups|scheduled)/.test(feature))) await workload.rollouts.proceed();
      throw new Error(`It lacks ${lacking.join(", ")}`);
    });
    await Promise.all([backups, workload.setSchedules("pause")]);
    await this.until("the fleet is idle", () => this.endingsWhenIdle());
    await this.observer.inspect();
  }

  async rollOutEverywhere() {
    const { api, workload } = this;
    const [latest] = await api.list("/v1/rollouts");
    if (latest?.state === "paused") await api.post(`/v1/rollouts/${latest.id}/abort`);
    const id = await workload.rollouts.start();
    const rollout = await this.until("the rollout has settled", async () => {
      const current = await api.get(`/v1/rollouts/${id}?waitMs=5000`);
      return current.settled && current;
    });
    if (rollout.state !== "done")
      throw new Error(`Without faults a rollout is ${rollout.state}: ${rollout.reason}`);
  }

  /** The history, read while nothing happens. A node that catches up meanwhile has it read again. */
  collect(): Promise<History> {
    const { api, cluster, observer, workload, secret } = this;
    return this.until("the fleet is idle", async () => {
      const endings = await this.endingsWhenIdle();
      await observer.record(api, await api.list("/v1/runs"));
      await observer.inspect();
      const contents = await readContents(api);
      const progress = await this.progress();
      if ((await this.endingsWhenIdle()) !== endings) return undefined;

      for (const { args, output } of cluster.services) secret.search(`the log of ${args[1]}`, output);
      secret.searchFiles(join(cluster.directory, "state"));
      secret.searchFiles(cluster.privateRedis ? cluster.data : join(cluster.directory, "redis"));
      await api.list("/v1/audit");
      return {
        ...progress,
        inspections: observer.inspections,
        acceptedRuns: workload.acceptedRuns,
        cancelRequests: workload.cancelRequests,
        acknowledgedTags: workload.acknowledgedTags,
        secretVersion: secret.acknowledged.version,
        waveSize: workload.rollouts.waveSize,
        keepRuns: KEEP_RUNS,
        seenEnded: observer.seenEnded,
        incompleteNodes: endings === observer.seenEnded.size ? new Set<string>() : observer.incompleteNodes,
        endings,
        schedules: await api.list("/v1/schedules"),
        contents,
        leaks: [...secret.leaks],
        deletedFromOpenRollouts: [...observer.deletedFromOpenRollouts],
        neverDeleted: this.neverDeleted,
        privateRedis: cluster.privateRedis?.record(),
      };
    });
  }

  /** The part of the history that can be read while the fleet works. */
  async progress() {
    const { api, workload } = this;
    const rollouts = (await api.list("/v1/rollouts")).map(async ({ id }) => {
      const actions = workload.rollouts.actions.filter(({ rollout }) => rollout === id);
      return {
        ...(await api.get(`/v1/rollouts/${id}`)),
        events: (await api.get(`/v1/rollouts/${id}/progress?after=0`)).events,
        requested: actions.map(({ action }) => action),
        acknowledged: actions.filter(({ isAcknowledged }) => isAcknowledged).map(({ action }) => action),
      };
    });
    return {
      rollouts: await Promise.all(rollouts),
      runs: [...this.observer.runs.values()],
      trace: readTrace(this.cluster.directory),
      revisions: workload.rollouts.revisions,
      backups: this.backups.taken,
    };
  }

  /** The server's count of runs that have ended. Throws, with the reason, unless the fleet is idle. */
  async endingsWhenIdle() {
    const { api } = this;
    const rollout = (await api.list("/v1/rollouts")).find(({ settled }) => !settled);
    if (rollout) throw new Error(`A rollout has not settled: ${JSON.stringify(rollout)}`);
    const node = (await api.list("/v1/nodes")).find(({ connected, queue }) => !connected || queue.length > 0);
    if (node)
      throw new Error(`A node is absent or has runs: ${JSON.stringify({ ...node, tags: undefined })}`);
    const totals = [...(await api.get("/metrics")).matchAll(/^mosa_runs_total\{.*\} (\d+)$/gm)];
    if (totals.length === 0) throw new Error("The metrics lack the totals of runs.");
    return totals.reduce<number>((sum, [, count]) => sum + Number(count), 0);
  }

  async stopServer() {
    const { processes, privateRedis } = this.cluster;
    await processes.server![0]!.stop();
    return privateRedis!.record(privateRedis!.pids());
  }

  /** Status 500, errors and stack traces in logs, and what the suite's own loops threw. */
  errors() {
    const logged = this.cluster.services.flatMap(
      ({ output }) => output.match(/^.*"level":"error".*$|(?:^.*\n){0,6}(?:^\s+at .*\n)+/gm) ?? [],
    );
    return [
      ...this.serverErrors,
      ...logged.filter((line) => !line.includes("Redis has died")),
      ...[this.workload.loops, this.observer.loops, this.backupLoop].flatMap(({ errors }) => errors),
    ];
  }

  until<T>(what: string, condition: () => Promise<T>) {
    return until(what, () => (this.cluster.restartExited(), condition()), SETTLE_MS);
  }
}
