import type { Reply } from "../../shared/protocol/api/agent-messages.ts";
import type { RunState, Task } from "../../shared/protocol/run.ts";
import { Assignment, type Machine, type Request, type Uplink } from "./assignment.ts";

/** Hears of an agent's work, for its log and its metrics. */
export interface WorkObserver {
  began?(): void;
  replied(request: Request, reply: Reply): void;
  ended(run: string, state: RunState | undefined, kind: Task["kind"] | undefined): void;
}

/** Carries out requests one at a time, in the order they came. It outlives any connection. */
export class Desk {
  #work: Promise<unknown> = Promise.resolve();
  #assignment: Assignment | undefined;
  #latest: { readonly key: string; readonly reply: Promise<Reply> } | undefined;

  constructor(
    private readonly machine: Machine,
    private readonly uplink: Uplink,
    private readonly observers: readonly WorkObserver[],
  ) {}

  get run(): string | undefined {
    return this.#assignment?.run;
  }

  /** A request that comes again, as after a reconnect, gets the reply of the first. */
  take(request: Request): Promise<Reply> {
    const assignment = this.#assign(request.run);
    if (request.type === "stage" && request.cancelled) assignment.stop();
    if (this.#latest?.key !== request.key) {
      const reply = this.#enqueue(async () => {
        const answer = await assignment.carryOut(request);
        for (const observer of this.observers) observer.replied(request, answer);
        return answer;
      });
      this.#latest = { key: request.key, reply };
    }
    return this.#latest.reply;
  }

  /** The run is over on the server, so whatever is left of it here stops. */
  end(run: string, state: RunState | undefined, kind: Task["kind"] | undefined): void {
    if (this.#assignment?.run !== run) return;
    this.#assignment.stop();
    void this.rest();
    this.#assignment = this.#latest = undefined;
    for (const observer of this.observers) observer.ended(run, state, kind);
  }

  /** Finishes the work at hand, then frees the machine: a server that is away must not hold it. */
  rest(): Promise<void> {
    const assignment = this.#assignment;
    return this.#enqueue(async () => assignment?.releaseLock());
  }

  #assign(run: string): Assignment {
    if (this.#assignment?.run !== run) {
      void this.rest();
      this.#assignment = new Assignment(run, this.machine, this.uplink);
      for (const observer of this.observers) observer.began?.();
    }
    return this.#assignment;
  }

  #enqueue<T>(job: () => Promise<T>): Promise<T> {
    const done = this.#work.then(job);
    this.#work = done.catch(() => {});
    return done;
  }
}
