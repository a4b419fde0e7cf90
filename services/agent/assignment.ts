import type { ObserveRequest, StageRequest } from "../../shared/protocol/agent-protocol.ts";
import type { Output, Reply } from "../../shared/protocol/api/agent-messages.ts";
import { messageOf } from "../../shared/protocol/errors.ts";
import type { Hash } from "../../shared/protocol/hash.ts";
import { type Host, HostBusyError } from "../../shared/protocol/host.ts";
import type { Facts } from "../../shared/protocol/snapshot.ts";
import { pause } from "../../shared/service/repeat.ts";

type Observing = ObserveRequest & Required<Pick<ObserveRequest, "probes">>;

export type Request = Observing | StageRequest;

/** What an agent works on and with. */
export interface Machine {
  readonly host: Host;
  /** Where its metrics are served, for service discovery. */
  readonly metricsPort?: number;
  collectFacts(): Promise<Facts>;
}

export interface Uplink {
  sendOutput(output: Output): void;
  fetchBlob(hash: Hash, signal: AbortSignal): Promise<Uint8Array>;
}

const LOCK_RETRY_MS = 200;

/** One run's stay on this machine: its hold on the lock, and the means to stop it. */
export class Assignment {
  readonly #stopping = new AbortController();
  #lock: { release(): void } | undefined;

  constructor(
    readonly run: string,
    private readonly machine: Machine,
    private readonly uplink: Uplink,
  ) {}

  async carryOut(request: Request): Promise<Reply> {
    try {
      this.#lock ??= await this.#waitForLock();
      return await (request.type === "observe" ? this.#observe(request) : this.#execute(request));
    } catch (error) {
      return { type: "faulted", key: request.key, reason: messageOf(error).slice(0, 2000) };
    }
  }

  stop(): void {
    this.#stopping.abort();
  }

  /** The next request takes the lock again. */
  releaseLock(): void {
    this.#lock?.release();
    this.#lock = undefined;
  }

  async #waitForLock(): Promise<{ release(): void }> {
    const { signal } = this.#stopping;
    for (let attempt = 0; ; attempt++) {
      try {
        return await this.machine.host.lock();
      } catch (error) {
        if (signal.aborted || !(error instanceof HostBusyError)) throw error;
        if (attempt === 0) this.#print("waiting", `${messageOf(error)}\n`);
        await pause(LOCK_RETRY_MS, signal);
      }
    }
  }

  async #observe({ key, probes, secrets }: Observing): Promise<Reply> {
    const { host } = this.machine;
    const facts = await this.machine.collectFacts();
    const observations = await host.observe(probes, secrets, this.#stopping.signal);
    return { type: "observed", key, facts, owed: host.owedRefreshes(), observations };
  }

  async #execute({ key, order, delayMs }: StageRequest): Promise<Reply> {
    const { signal } = this.#stopping;
    if (delayMs > 0) await pause(delayMs, signal);
    const results = await this.machine.host.execute(order, {
      signal,
      fetchBlob: (hash) => this.uplink.fetchBlob(hash, signal),
      onOutput: (step, text) => this.#print(step, text),
    });
    return { type: "reported", key, results };
  }

  #print(step: string, text: string): void {
    this.uplink.sendOutput({ type: "output", run: this.run, step, text });
  }
}
