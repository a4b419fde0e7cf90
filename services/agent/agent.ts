import { CLOSE, CONTENT_PATH } from "../../shared/protocol/agent-protocol.ts";
import { MINUTE, SECOND } from "../../shared/protocol/duration.ts";
import { messageOf, UserError } from "../../shared/protocol/errors.ts";
import type { Hash } from "../../shared/protocol/hash.ts";
import { callServer, type Endpoint, isTransient } from "../../shared/service/http-client.ts";
import type { Log } from "../../shared/service/log.ts";
import { atMost, pause, type Stoppable } from "../../shared/service/repeat.ts";
import type { Machine, Uplink } from "./assignment.ts";
import { Desk, type WorkObserver } from "./desk.ts";
import { type Applicant, dial } from "./dial.ts";
import { Link } from "./link.ts";

export interface AgentSettings extends Applicant {
  /** Controllers of one fleet, tried in turn. */
  readonly servers: readonly string[];
  readonly credential: string;
  /** Asked at each try, since the join token that carries it may be put in place after the start. */
  readonly readFingerprint: () => Hash | undefined;
  readonly drainMs: number;
}

const FIRST_BACKOFF_MS = 500;
const MAX_BACKOFF_MS = 10 * SECOND;
const FETCH_FOR_MS = 5 * MINUTE;

/** Keeps a machine connected to its fleet until stopped. */
export class Agent implements Stoppable {
  /** Rejects when the server refuses this node for good. */
  readonly finished: Promise<void>;
  readonly #desk: Desk;
  readonly #stopping = new AbortController();
  #link: Link | undefined;
  #server: number;

  constructor(
    private readonly settings: AgentSettings,
    private readonly machine: Machine,
    private readonly log: Log,
    observers: readonly WorkObserver[],
  ) {
    const uplink: Uplink = {
      sendOutput: (output) => this.#link?.offer(output),
      fetchBlob: (hash, signal) => this.#fetchBlob(hash, signal),
    };
    this.#desk = new Desk(machine, uplink, observers);
    this.#server = Math.floor(Math.random() * settings.servers.length);
    this.finished = this.#stayConnected().finally(() => this.#desk.rest());
  }

  /**
   * Finishes and reports the stage at hand, if that takes no longer than `drainMs`. The wait has to end, since
   * the step may be the one that is restarting this agent. Its process lives on, and the next agent reports it.
   */
  async stop(): Promise<void> {
    this.#stopping.abort();
    await atMost(this.settings.drainMs, this.#drain());
  }

  async #drain(): Promise<void> {
    await this.#link?.drain();
    await this.finished.catch(() => {});
  }

  get #endpoint(): Endpoint {
    const { servers, credential, readFingerprint } = this.settings;
    return {
      url: servers[this.#server % servers.length] ?? "",
      token: credential,
      fingerprint: readFingerprint(),
    };
  }

  async #stayConnected(): Promise<void> {
    const { signal } = this.#stopping;
    for (let failures = 0; !signal.aborted; failures++, this.#server++) {
      try {
        if (await this.#converse()) failures = 0;
      } catch (error) {
        if (!isTransient(error)) throw error;
        this.log[failures < this.settings.servers.length ? "warn" : "debug"](
          `${messageOf(error)} Trying again.`,
        );
      }
      // Full jitter, so that a fleet that lost its controller does not return all at once.
      await pause(Math.random() * Math.min(MAX_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** failures), signal);
    }
  }

  /** One connection, from dialling to its end. True if the server took the node in. */
  async #converse(): Promise<boolean> {
    const endpoint = this.#endpoint;
    const { url } = endpoint;
    const facts = await this.machine.collectFacts();
    const link = new Link(await dial(endpoint, this.settings), this.#desk, () =>
      this.log.info({ url }, "connected"),
    );
    this.#link = link;
    if (this.#stopping.signal.aborted) await link.drain();
    else link.greet(facts, this.machine.host.owedRefreshes(), this.machine.metricsPort);

    const { code, reason, wasWelcomed } = await link.closed;
    this.#link = undefined;
    void this.#desk.rest();
    if (code === CLOSE.unsupported) throw new UserError(reason);
    if (!this.#stopping.signal.aborted) this.log.warn({ url, reason: reason || undefined }, "disconnected");
    return wasWelcomed && code !== CLOSE.invalid;
  }

  async #fetchBlob(hash: Hash, signal: AbortSignal): Promise<Uint8Array> {
    const giveUpAt = performance.now() + FETCH_FOR_MS;
    for (;;) {
      try {
        return (await callServer(this.#endpoint, { method: "GET", path: `${CONTENT_PATH}/${hash}` })).body;
      } catch (error) {
        if (!isTransient(error) || signal.aborted || performance.now() > giveUpAt) throw error;
        await pause(SECOND, signal);
      }
    }
  }
}
