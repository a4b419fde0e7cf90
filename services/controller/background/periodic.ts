import { SECOND } from "../../../shared/protocol/duration.ts";
import type { Log } from "../../../shared/support/log.ts";
import type { Stoppable } from "../../../shared/support/repeat.ts";
import { markDue } from "../../../shared/store/due-set.ts";
import type { JobQueue, Jobs } from "../../../shared/store/jobs.ts";
import type { PeriodicJob } from "../../../shared/store/queues.ts";
import type { Store } from "../../../shared/store/store.ts";
import { Transaction } from "../../../shared/store/transaction.ts";
import type { NextDue } from "./due-work.ts";

/** Jobs that recur, each of which one controller takes. */
export interface PeriodicWork {
  readonly queue: JobQueue<PeriodicJob>;
  readonly concurrency: number;
  /** The jobs that there should be now, by name. */
  intervalsMs(): Promise<ReadonlyMap<string, number>>;
  run(name: string, stopping: AbortSignal): Promise<void>;
  /** While this holds, every check runs all the jobs itself. */
  mustBypassQueue?(): Promise<boolean>;
}

const CHECK_MS = 5 * SECOND;

/** Takes periodic jobs, and keeps BullMQ's job schedulers in step with what is wanted. */
export class PeriodicJobs implements Stoppable {
  readonly #stopping = new AbortController();
  readonly #consumers: Stoppable[] = [];

  constructor(
    private readonly store: Store,
    private readonly jobs: Jobs,
    private readonly works: readonly PeriodicWork[],
  ) {}

  async start(log: Log): Promise<void> {
    const transaction = new Transaction();
    for (const work of this.works) {
      const run = ({ name }: PeriodicJob): Promise<void> => work.run(name, this.#stopping.signal);
      this.#consumers.push(await this.jobs.consume(work.queue, run, { concurrency: work.concurrency, log }));
      markDue(transaction, "periodic-jobs", work.queue.name);
    }
    await this.store.commit(transaction);
  }

  /** Adds, changes and removes a queue's job schedulers, and replaces those that Redis has lost. */
  async check(queue: string): Promise<NextDue> {
    const work = this.works.find((each) => each.queue.name === queue);
    if (work === undefined) return undefined;
    const intervalsMs = await work.intervalsMs();
    if (await work.mustBypassQueue?.()) {
      for (const name of intervalsMs.keys()) await work.run(name, this.#stopping.signal);
    } else await this.jobs.setPeriodic(work.queue, intervalsMs);
    return this.store.now() + CHECK_MS;
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await Promise.all(this.#consumers.map((consumer) => consumer.stop()));
  }
}
