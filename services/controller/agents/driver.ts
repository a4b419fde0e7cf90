import type { ControllerMessage } from "../../../shared/protocol/agent-protocol.ts";
import type { Output, Reply } from "../../../shared/protocol/api/agent-messages.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import { newId } from "../../../shared/protocol/ids.ts";
import { isFinal, type PartId, type Run } from "../../../shared/protocol/run.ts";
import { isUnavailable } from "../../../shared/store/redis/connection.ts";
import { enqueueEvaluation } from "../../../shared/store/evaluation-queue.ts";
import { CONNECTIONS } from "../../../shared/store/records/presence.ts";
import { RUNS } from "../../../shared/store/records/runs.ts";
import { Transaction } from "../../../shared/store/transaction.ts";
import type { Context } from "../context.ts";
import { catchUp } from "../rollouts/catch-up.ts";
import { type Position, readHead, type Standing, transition } from "../runs/line.ts";
import { awaitedBy, type RunEvent } from "../runs/machine.ts";
import { startingEvent } from "../runs/starting.ts";
import { type Greeting, recordArrival, recordDeparture } from "./arrival.ts";
import { STORAGE_REFUSAL } from "./flood-control.ts";
import { OutputRelay } from "./output-relay.ts";
import { replyEvent } from "./replies.ts";
import { observeRequest, requestKey, stageRequest } from "./requests.ts";

/** After `moved` another turn is due; after `waiting`, not before a ring or a reply; `idle` is an empty line. */
export type Turn = "moved" | "waiting" | "idle" | "superseded";

/**
 * Moves a connected node's line along. Each turn starts from what Redis holds, so a driver can take over
 * from any other at any point. It remembers only what this connection has been sent.
 */
export class Driver {
  readonly #connection: string = newId();
  readonly #context: Context;
  readonly #node: string;
  readonly #send: (message: ControllerMessage) => void;
  readonly #output: OutputRelay;
  #hello: Greeting | undefined;
  /** The run that the agent believes to be under way. */
  #run: string | undefined;
  #asked: { readonly key: string; readonly cancelled: boolean } | undefined;
  #reply: Reply | undefined;
  #probesSent: PartId | undefined;

  constructor(context: Context, node: string, hello: Greeting, send: (message: ControllerMessage) => void) {
    this.#context = context;
    this.#node = node;
    this.#send = send;
    this.#output = new OutputRelay(context, node);
    this.#hello = hello;
    this.#run = hello.run;
  }

  /** False for an answer to something that was not asked. */
  takeReply(reply: Reply): boolean {
    if (reply.key !== this.#asked?.key || reply.key === this.#reply?.key) return false;
    this.#reply = reply;
    return true;
  }

  /** A draining agent closes right after its last report, which is still worth storing. */
  async depart(): Promise<void> {
    try {
      if (this.#reply) await this.turn();
    } finally {
      await recordDeparture(this.#context, this.#node, this.#connection);
    }
  }

  takeOutput(output: Output): void {
    // `#run` alone could be the agent's own claim, from its hello.
    if (output.run === this.#run && this.#asked !== undefined) this.#output.relay(output);
  }

  async turn(): Promise<Turn> {
    const { store, floodControl } = this.#context;
    if (this.#hello && !(await this.#arrive(this.#hello))) return "superseded";
    const [connection, head] = await Promise.all([
      store.get(CONNECTIONS, this.#node),
      readHead(store, this.#node),
    ]);
    if (connection?.id !== this.#connection) return "superseded";
    if (this.#run !== undefined && this.#run !== head?.run.id) await this.#dismissUnseen(this.#run);
    if (head === undefined) return "idle";

    const transaction = new Transaction();
    const event = await this.#nextEvent(transaction, head);
    if (event === undefined) {
      const reason = await this.#ask(head);
      return reason === undefined ? "waiting" : this.#fault(head, reason);
    }
    const isReply = event.kind === "observed" || event.kind === "reported";
    if (isReply && !floodControl.mayStore(this.#node, transaction.bytes))
      return this.#fault(head, STORAGE_REFUSAL);
    return this.#record(transaction, head, event);
  }

  async #arrive(hello: Greeting): Promise<boolean> {
    if (!(await recordArrival(this.#context, this.#node, this.#connection, hello))) return false;
    await catchUp(this.#context, this.#node);
    this.#hello = undefined;
    this.#send({ type: "welcome", heartbeatMs: this.#context.settings.heartbeatMs });
    return true;
  }

  async #nextEvent(transaction: Transaction, head: Position): Promise<RunEvent | undefined> {
    const awaited = awaitedBy(head.run);
    if (awaited === "start") return startingEvent(this.#context.store, transaction, head);
    if (awaited === "verdict") return { kind: "evaluated" };
    const reply = this.#reply;
    return reply && reply.key === requestKey(head.run)
      ? replyEvent(this.#context, transaction, head, reply)
      : undefined;
  }

  #fault(head: Position, reason: string): Promise<Turn> {
    return this.#record(new Transaction(), head, { kind: "faulted", reason });
  }

  /** Goes on from what it has just written, without reading it back: whoever else writes also rings. */
  async #record(transaction: Transaction, head: Position, event: RunEvent): Promise<Turn> {
    const { store } = this.#context;
    const after = await transition(store, transaction, head, event);
    if (!(await store.commit(transaction))) return "moved";
    this.#reply = this.#asked = undefined;
    if (!isFinal(after.run.state)) return (await this.#ask(after)) === undefined ? "waiting" : "moved";
    this.#announceEnd(after.run);
    this.#dismiss(after.run);
    return after.node.line.length > 0 ? "moved" : "idle";
  }

  /** Sets in motion what the run waits for, or gives the reason why that cannot be. */
  async #ask(standing: Standing): Promise<string | undefined> {
    const { run } = standing;
    const key = requestKey(run);
    const cancelled = run.cancelling !== undefined;
    if (awaitedBy(run) === "nothing") return undefined;
    if (key === this.#asked?.key && cancelled === this.#asked.cancelled) return undefined;
    try {
      await this.#request(standing);
    } catch (error) {
      if (isUnavailable(error) || !(error instanceof UserError)) throw error;
      return error.message;
    }
    this.#run = run.id;
    this.#asked = { key, cancelled };
    return undefined;
  }

  async #request(standing: Standing): Promise<void> {
    const { run } = standing;
    const awaited = awaitedBy(run);
    if (awaited === "worker") return enqueueEvaluation(this.#context.queue, run);
    if (awaited === "stage") return this.#send(await stageRequest(this.#context, run));
    this.#send(await observeRequest(this.#context, standing, this.#probesSent));
    this.#probesSent = run.probes?.part;
  }

  #announceEnd(run: Run): void {
    const { log, metrics } = this.#context;
    const { id, node, rollout, state, reason } = run;
    metrics.runEnded(run);
    log[state === "unchanged" ? "debug" : "info"]({ run: id, node, rollout, state, reason }, "run ended");
  }

  /** For a run that someone else ended. Its id may come from the agent's hello, and be another node's. */
  async #dismissUnseen(id: string): Promise<void> {
    const run = await this.#context.store.get(RUNS, id);
    this.#dismiss(run?.node === this.#node ? run : undefined);
  }

  #dismiss(ended: Run | undefined): void {
    if (this.#run !== undefined)
      this.#send({ type: "end", run: this.#run, state: ended?.state, kind: ended?.task.kind });
    this.#run = this.#asked = this.#reply = undefined;
  }
}
