import type { ControllerMessage } from "../../../shared/protocol/agent-protocol.ts";
import type { Output, Reply } from "../../../shared/protocol/api/agent-messages.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import { newId } from "../../../shared/protocol/ids.ts";
import { isFinal, type PartId, type Run } from "../../../shared/protocol/run.ts";
import { isUnavailable } from "../../../shared/store/connection.ts";
import { enqueueEvaluation } from "../../../shared/store/evaluation-queue.ts";
import { CONNECTIONS } from "../../../shared/store/presence.ts";
import { RUNS } from "../../../shared/store/runs.ts";
import { Transaction } from "../../../shared/store/transaction.ts";
import type { Context } from "../context.ts";
import { catchUp } from "../rollouts/catch-up.ts";
import { type Position, readHead, transition } from "../runs/line.ts";
import { awaitedBy, type RunEvent } from "../runs/machine.ts";
import { startingEvent } from "../runs/starting.ts";
import { type Greeting, recordArrival, recordDeparture } from "./arrival.ts";
import { STORAGE_REFUSAL } from "./flood-control.ts";
import { OutputRelay } from "./output-relay.ts";
import { replyEvent } from "./replies.ts";
import { observeRequest, requestKey, stageRequest } from "./requests.ts";

/** After `moved` another turn is due; after `waiting`, not before a ring or a reply. */
export type Turn = "moved" | "waiting" | "superseded";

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
    if (this.#reply) await this.turn();
    await recordDeparture(this.#context, this.#node, this.#connection);
  }

  takeOutput(output: Output): void {
    // `#run` alone could be the agent's own claim, from its hello.
    if (output.run === this.#run && this.#asked !== undefined) this.#output.relay(output);
  }

  async turn(): Promise<Turn> {
    const { store } = this.#context;
    if (this.#hello && !(await this.#arrive(this.#hello))) return "superseded";
    const [connection, head] = await Promise.all([
      store.get(CONNECTIONS, this.#node),
      readHead(store, this.#node),
    ]);
    if (connection?.id !== this.#connection) return "superseded";
    if (this.#run !== head?.run.id) await this.#dismiss();
    if (head === undefined) return "waiting";

    const transaction = new Transaction();
    const event = await this.#nextEvent(transaction, head);
    if (event === undefined) return this.#ask(head);
    const isReply = event.kind === "observed" || event.kind === "reported";
    if (isReply && !this.#context.floodControl.mayStore(this.#node, transaction.bytes))
      return this.#record(new Transaction(), head, { kind: "faulted", reason: STORAGE_REFUSAL });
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

  async #record(transaction: Transaction, head: Position, event: RunEvent): Promise<Turn> {
    const { store, log, metrics } = this.#context;
    const run = await transition(store, transaction, head, event);
    if (!(await store.commit(transaction))) return "moved";
    this.#reply = this.#asked = undefined;
    if (isFinal(run.state)) {
      metrics.runEnded(run);
      const level = run.state === "unchanged" ? "debug" : "info";
      log[level](
        { run: run.id, node: run.node, rollout: run.rollout, state: run.state, reason: run.reason },
        "run ended",
      );
    }
    return "moved";
  }

  /** Sets in motion what the run waits for. */
  async #ask(head: Position): Promise<Turn> {
    const { run } = head;
    const key = requestKey(run);
    const cancelled = run.cancelling !== undefined;
    if (awaitedBy(run) === "nothing") return "waiting";
    if (key === this.#asked?.key && cancelled === this.#asked.cancelled) return "waiting";
    try {
      await this.#request(run);
    } catch (error) {
      if (isUnavailable(error) || !(error instanceof UserError)) throw error;
      return this.#record(new Transaction(), head, { kind: "faulted", reason: error.message });
    }
    this.#run = run.id;
    this.#asked = { key, cancelled };
    return "waiting";
  }

  async #request(run: Run): Promise<void> {
    const awaited = awaitedBy(run);
    if (awaited === "worker") return enqueueEvaluation(this.#context.queue, run);
    if (awaited === "stage") return this.#send(await stageRequest(this.#context, run));
    this.#send(await observeRequest(this.#context, run, this.#probesSent));
    this.#probesSent = run.probes?.part;
  }

  async #dismiss(): Promise<void> {
    const run = this.#run;
    if (run !== undefined) {
      // The id may come from the agent's hello, and be another node's.
      const stored = await this.#context.store.get(RUNS, run);
      const ended = stored?.node === this.#node ? stored : undefined;
      this.#send({ type: "end", run, state: ended?.state, kind: ended?.task.kind });
    }
    this.#run = this.#asked = this.#reply = undefined;
  }
}
