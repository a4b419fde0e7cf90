import type { ControllerMessage } from "../../../shared/protocol/agent-protocol.ts";
import type { Output, Reply } from "../../../shared/protocol/api/agent-messages.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import { newId } from "../../../shared/protocol/ids.ts";
import { isFinal, type PartId, type Run } from "../../../shared/protocol/run.ts";
import { isUnavailable } from "../../../shared/store/errors.ts";
import type { LoadedRun, RunWithNode } from "../../../shared/store/live-runs.ts";
import { EVALUATION_QUEUE, runJob } from "../../../shared/store/queues.ts";
import { CONNECTIONS } from "../../../shared/store/records/presence.ts";
import { Transaction } from "../../../shared/store/transaction.ts";
import type { PollResult } from "../background/poll-result.ts";
import { awaitedBy, type RunEvent } from "../runs/machine.ts";
import { startingEvent } from "../runs/starting.ts";
import { transitionRun } from "../runs/transition.ts";
import { type AcceptedHello, recordConnect, recordDisconnect } from "./connections.ts";
import type { AgentDependencies } from "./dependencies.ts";
import { STORAGE_REFUSAL } from "./flood-control.ts";
import { OutputRelay } from "./output-relay.ts";
import { replyEvent } from "./replies.ts";
import { diffRequest, observeRequest, requestKey, stageRequest } from "./requests.ts";

/**
 * Moves a connected node's queue along. Each poll starts from what Redis holds, so a driver can take over
 * from any other at any point. It remembers only what this connection has been sent.
 */
export class NodeDriver {
  readonly #connection: string = newId();
  readonly #deps: AgentDependencies;
  readonly #node: string;
  readonly #send: (message: ControllerMessage) => void;
  readonly #output: OutputRelay;
  #hello: AcceptedHello | undefined;
  /** The run that the agent believes to be under way. */
  #run: string | undefined;
  #requested: { readonly key: string; readonly cancelled: boolean } | undefined;
  #reply: Reply | undefined;
  #probesSent: PartId | undefined;

  constructor(
    deps: AgentDependencies,
    node: string,
    hello: AcceptedHello,
    send: (message: ControllerMessage) => void,
  ) {
    this.#deps = deps;
    this.#node = node;
    this.#send = send;
    this.#output = new OutputRelay(deps, node);
    this.#hello = hello;
    this.#run = hello.run;
  }

  /** False for an answer to something that was not asked. */
  acceptReply(reply: Reply): boolean {
    if (reply.key !== this.#requested?.key || reply.key === this.#reply?.key) return false;
    this.#reply = reply;
    return true;
  }

  /** A draining agent closes right after its last report, which is still worth storing. */
  async disconnect(): Promise<void> {
    try {
      if (this.#reply) await this.poll();
    } finally {
      await recordDisconnect(this.#deps.store, this.#node, this.#connection);
    }
  }

  acceptOutput(output: Output): void {
    // `#run` alone could be the agent's own claim, from its hello.
    if (output.run === this.#run && this.#requested !== undefined) this.#output.relay(output);
  }

  /** Does the next thing that the first run waits for. `superseded`: this is no longer the node's connection. */
  async poll(): Promise<PollResult | "superseded"> {
    const { store, liveRuns, floodControl } = this.#deps;
    if (this.#hello && !(await this.#connect(this.#hello))) return "superseded";
    const [connection, head] = await Promise.all([
      store.get(CONNECTIONS, this.#node),
      liveRuns.head(this.#node),
    ]);
    if (connection?.id !== this.#connection) return "superseded";
    if (this.#run !== undefined && this.#run !== head?.run.id) await this.#sendEndById(this.#run);
    if (head === undefined) return "idle";

    const transaction = new Transaction();
    const event = await this.#nextEvent(transaction, head);
    if (event === undefined) {
      const reason = await this.#ensureRequested(head);
      return reason === undefined ? "waiting" : this.#fault(head, reason);
    }
    const isReply = event.kind === "observed" || event.kind === "reported" || event.kind === "diffed";
    if (isReply && !floodControl.mayStore(this.#node, transaction.bytes))
      return this.#fault(head, STORAGE_REFUSAL);
    return this.#commit(transaction, head, event);
  }

  async #connect(hello: AcceptedHello): Promise<boolean> {
    if (!(await recordConnect(this.#deps, this.#node, this.#connection, hello))) return false;
    await this.#deps.onConnected(this.#node);
    this.#hello = undefined;
    this.#send({ type: "welcome", heartbeatMs: this.#deps.heartbeatMs });
    return true;
  }

  async #nextEvent(transaction: Transaction, head: LoadedRun): Promise<RunEvent | undefined> {
    const awaited = awaitedBy(head.run);
    if (awaited === "start") return startingEvent(this.#deps, transaction, head);
    if (awaited === "evaluation") return { kind: "evaluated" };
    const reply = this.#reply;
    return reply && reply.key === requestKey(head.run)
      ? replyEvent(this.#deps, transaction, head, reply)
      : undefined;
  }

  #fault(head: LoadedRun, reason: string): Promise<PollResult> {
    return this.#commit(new Transaction(), head, { kind: "faulted", reason });
  }

  /** Goes on from what it has just written, without reading it back: whoever else writes also notifies. */
  async #commit(transaction: Transaction, head: LoadedRun, event: RunEvent): Promise<PollResult> {
    const after = await transitionRun(this.#deps, transaction, head, event);
    if (!(await this.#deps.store.commit(transaction))) return "progressed";
    this.#reply = this.#requested = undefined;
    if (!isFinal(after.run.state))
      return (await this.#ensureRequested(after)) === undefined ? "waiting" : "progressed";
    this.#deps.onRunEnded(after.run);
    this.#logEnd(after.run);
    this.#sendEnd(after.run);
    return after.node.queue.length > 0 ? "progressed" : "idle";
  }

  /** Asks the agent or a worker for what the run waits for, once. If that is impossible, it returns the reason. */
  async #ensureRequested(current: RunWithNode): Promise<string | undefined> {
    const { run } = current;
    const key = requestKey(run);
    const cancelled = run.cancelling !== undefined;
    if (awaitedBy(run) === "nothing") return undefined;
    if (key === this.#requested?.key && cancelled === this.#requested.cancelled) return undefined;
    try {
      await this.#request(current);
    } catch (error) {
      if (isUnavailable(error) || !(error instanceof UserError)) throw error;
      return error.message;
    }
    this.#run = run.id;
    this.#requested = { key, cancelled };
    return undefined;
  }

  async #request(current: RunWithNode): Promise<void> {
    const { run } = current;
    const awaited = awaitedBy(run);
    if (awaited === "worker") return this.#deps.jobs.add(EVALUATION_QUEUE, runJob(run));
    if (awaited === "stage") return this.#send(await stageRequest(this.#deps, current));
    if (awaited === "diffs") return this.#send(await diffRequest(this.#deps, run));
    this.#send(await observeRequest(this.#deps, current, this.#probesSent));
    this.#probesSent = run.probes?.part;
  }

  #logEnd(run: Run): void {
    const { log } = this.#deps;
    const { id, node, rollout, state, reason } = run;
    log[state === "unchanged" ? "debug" : "info"]({ run: id, node, rollout, state, reason }, "run ended");
  }

  /** For a run that someone else ended. Its id may come from the agent's hello, and be another node's. */
  async #sendEndById(id: string): Promise<void> {
    const run = await this.#deps.runHistory.get(id);
    this.#sendEnd(run?.node === this.#node ? run : undefined);
  }

  #sendEnd(ended: Run | undefined): void {
    if (this.#run !== undefined)
      this.#send({ type: "end", run: this.#run, state: ended?.state, kind: ended?.task.kind });
    this.#run = this.#requested = this.#reply = undefined;
  }
}
