import type { Reply } from "../../shared/protocol/api/agent-messages.ts";
import type { RunState, Task } from "../../shared/protocol/run.ts";
import { ActiveRun, type ControllerChannel, type ControllerRequest, type ManagedNode } from "./active-run.ts";

/** Is told of an agent's runs, for its log and its metrics. */
export interface RunListener {
  began?(): void;
  replied(request: ControllerRequest, reply: Reply): void;
  ended(run: string, state: RunState | undefined, kind: Task["kind"] | undefined): void;
}

/** Carries out requests one at a time, in the order they came. It outlives any connection. */
export class Dispatcher {
  /** Settles when the last job that was added has ended. */
  #lastJob: Promise<unknown> = Promise.resolve();
  #activeRun: ActiveRun | undefined;
  /** The newest request's key, and its reply. */
  #latest: { readonly key: string; readonly reply: Promise<Reply> } | undefined;

  constructor(
    private readonly node: ManagedNode,
    private readonly controller: ControllerChannel,
    private readonly listeners: readonly RunListener[],
  ) {}

  get run(): string | undefined {
    return this.#activeRun?.run;
  }

  /** A request that comes again, as after a reconnect, gets the reply of the first. */
  dispatch(request: ControllerRequest): Promise<Reply> {
    const activeRun = this.#activate(request.run);
    if (request.type === "stage" && request.cancelled) activeRun.stop();
    if (this.#latest?.key !== request.key) {
      const reply = this.#serialize(async () => {
        const answer = await activeRun.handle(request);
        for (const listener of this.listeners) listener.replied(request, answer);
        return answer;
      });
      this.#latest = { key: request.key, reply };
    }
    return this.#latest.reply;
  }

  /** The run is over on the server, so whatever is left of it here stops. */
  end(run: string, state: RunState | undefined, kind: Task["kind"] | undefined): void {
    if (this.#activeRun?.run !== run) return;
    this.#activeRun.stop();
    void this.release();
    this.#activeRun = this.#latest = undefined;
    for (const listener of this.listeners) listener.ended(run, state, kind);
  }

  /** Waits for the requests received so far, then releases the host's lock: an absent server must not block `apply`. */
  release(): Promise<void> {
    const activeRun = this.#activeRun;
    return this.#serialize(async () => activeRun?.releaseLock());
  }

  /** A request for another run replaces the active one. */
  #activate(run: string): ActiveRun {
    if (this.#activeRun?.run !== run) {
      void this.release();
      this.#activeRun = new ActiveRun(run, this.node, this.controller);
      for (const listener of this.listeners) listener.began?.();
    }
    return this.#activeRun;
  }

  #serialize<T>(job: () => Promise<T>): Promise<T> {
    const done = this.#lastJob.then(job);
    this.#lastJob = done.catch(() => {});
    return done;
  }
}
