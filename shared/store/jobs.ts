import type { Log } from "../support/log.ts";
import type { Stoppable } from "../support/repeat.ts";

export interface Job {
  readonly name: string;
  readonly data: unknown;
}

export type NewJob<J extends Job> = J & {
  /** While a job with this name and id is queued, active or waiting for a retry, adding it again does nothing. */
  readonly id: string;
  /** Lower goes first, and a job with none before all others. */
  readonly priority?: number;
};

export interface JobQueue<J extends Job> {
  readonly name: string;
  /** A job that throws is tried again after a second, and then after twice as long each time, up to ten minutes. */
  readonly attempts: number;
  /** Only one of its jobs is active at a time, in all processes together. */
  readonly isSerial?: boolean;
  /** Never set. It ties the queue to the type of its jobs. */
  readonly job?: J;
}

export interface ConsumerOptions<J extends Job> {
  readonly concurrency: number;
  readonly log: Log;
  /** Called in place of the usual warning when a job throws. */
  readonly onFailure?: (error: Error, job: J | undefined) => void;
}

/** The jobs that wait for a consumer. */
export interface Backlog {
  readonly jobs: number;
  readonly oldestMs: number;
}

/** Work that one process takes. */
export interface Jobs {
  add<J extends Job>(queue: JobQueue<J>, job: NewJob<NoInfer<J>>): Promise<void>;
  addAll<J extends Job>(queue: JobQueue<J>, jobs: readonly NewJob<NoInfer<J>>[]): Promise<void>;
  /** Makes these the queue's only periodic jobs, given by name and interval, and restarts any that was lost. */
  setPeriodic(queue: JobQueue<Job>, intervalsMs: ReadonlyMap<string, number>): Promise<void>;
  /** Processes the queue's jobs until stopped. Outcomes go into the store, never through the queue. */
  consume<J extends Job>(
    queue: JobQueue<J>,
    process: (job: J) => Promise<void>,
    options: ConsumerOptions<J>,
  ): Promise<Stoppable>;
  backlog(queue: JobQueue<Job>): Promise<Backlog>;
}
