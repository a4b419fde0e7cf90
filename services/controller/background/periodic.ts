import { SECOND } from "../../../shared/protocol/duration.ts";
import { messageOf } from "../../../shared/protocol/errors.ts";
import type { DueItem } from "../../../shared/store/due-set.ts";
import type { JobQueue, Jobs } from "../../../shared/store/jobs.ts";
import type { PeriodicJob } from "../../../shared/store/queues.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Log } from "../../../shared/support/log.ts";
import type { Stoppable } from "../../../shared/support/repeat.ts";
import type { NextDue } from "./due-work.ts";

/** Jobs that recur, each of which one controller takes. */
export interface PeriodicWork {
  readonly queue: JobQueue<PeriodicJob>;
  readonly concurrency: number;
  /** The jobs that there should be now, by name. */
  intervalsMs(): Promise<ReadonlyMap<string, number>>;
  run(name: string, stopping: AbortSignal): Promise<void>;
  /** While this holds, the controller that checks the jobs also runs them. */
  mustBypassQueue?(): Promise<boolean>;
}

const CHECK_MS = 5 * SECOND;

/** Takes periodic jobs, and keeps BullMQ's job schedulers in step with what is wanted. */
export class PeriodicJobs implements Stoppable {
  readonly #stopping = new AbortController();
  readonly #consumers: Stoppable[] = [];
  readonly #nextRunHere = new Map<string, number>();

  constructor(
    private readonly store: Store,
    private readonly jobs: Jobs,
    private readonly works: readonly PeriodicWork[],
    private readonly log: Log,
  ) {}

  /** Their handler is `check`. */
  get dueItems(): DueItem[] {
    return this.works.map(({ queue }) => ({ kind: "periodic-jobs", id: queue.name }));
  }

  async start(): Promise<void> {
    for (const work of this.works) {
      const run = ({ name }: PeriodicJob): Promise<void> => work.run(name, this.#stopping.signal);
      const options = { concurrency: work.concurrency, log: this.log };
      this.#consumers.push(await this.jobs.consume(work.queue, run, options));
    }
  }

  /** Adds, changes and removes a queue's job schedulers, and replaces those that Redis has lost. */
  async check(queue: string): Promise<NextDue> {
    const work = this.works.find((each) => each.queue.name === queue);
    if (work === undefined) return undefined;
    const intervalsMs = await work.intervalsMs();
    if (await work.mustBypassQueue?.()) for (const job of intervalsMs) this.#runHere(work, ...job);
    else await this.jobs.setPeriodic(work.queue, intervalsMs);
    return this.store.now() + CHECK_MS;
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await Promise.all(this.#consumers.map((consumer) => consumer.stop()));
  }

  /** Starts a job without waiting for it, unless it is running here or has run here within its interval. */
  #runHere(work: PeriodicWork, name: string, intervalMs: number): void {
    const key = `${work.queue.name}/${name}`;
    if (this.store.now() < (this.#nextRunHere.get(key) ?? 0)) return;
    this.#nextRunHere.set(key, Infinity);
    void work
      .run(name, this.#stopping.signal)
      .catch((error: unknown) => this.log.warn({ job: key }, `a job failed: ${messageOf(error)}`))
      .finally(() => this.#nextRunHere.set(key, this.store.now() + intervalMs));
  }
}
