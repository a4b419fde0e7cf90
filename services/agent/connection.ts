import type { WebSocket } from "ws";
import { AGENT_PROTOCOL, CLOSE, type ControllerMessage } from "../../shared/protocol/agent-protocol.ts";
import type { AgentMessage, Hello, Output, Reply } from "../../shared/protocol/api/agent-messages.ts";
import { SECOND } from "../../shared/protocol/duration.ts";
import { partIdOf } from "../../shared/protocol/hash.ts";
import { LIMITS, MIB } from "../../shared/protocol/limits.ts";
import type { ProbeKey } from "../../shared/protocol/probe.ts";
import { MOSA_VERSION } from "../../shared/protocol/version.ts";
import { CAPABILITIES } from "../../shared/stdlib/registry.ts";
import type { ControllerRequest } from "./active-run.ts";
import type { Dispatcher } from "./dispatcher.ts";

const WELCOME_WITHIN_MS = 30 * SECOND;
const MISSED_HEARTBEATS = 2.5;

/** How a connection ended. */
export interface Disconnection {
  readonly code: number;
  readonly reason: string;
  readonly wasWelcomed: boolean;
}

/** One connection to a controller. */
export class ControllerConnection {
  readonly closed: Promise<Disconnection>;
  /** Ends the connection when the controller has sent nothing for too long. */
  #timeout: NodeJS.Timeout;
  /** Those of the last request that listed any. */
  #probes: readonly ProbeKey[] = [];
  /** It seldom changes, so it is seldom hashed. */
  #lastLedger: { readonly summary: unknown; readonly id: string } | undefined;
  #wasWelcomed = false;
  #isDraining = false;

  constructor(
    private readonly socket: WebSocket,
    private readonly dispatcher: Dispatcher,
    private readonly onWelcome: () => void,
  ) {
    this.#timeout = this.#terminateAfter(WELCOME_WITHIN_MS);
    socket.on("ping", () => this.#timeout.refresh());
    socket.on("message", (data: Buffer) => this.#receive(JSON.parse(data.toString()) as ControllerMessage));
    this.closed = new Promise((resolve) => {
      socket.once("close", (code, reason) => {
        clearTimeout(this.#timeout);
        resolve({ code, reason: reason.toString(), wasWelcomed: this.#wasWelcomed });
      });
    });
  }

  sendHello(node: Pick<Hello, "facts" | "owed" | "ledger" | "metricsPort">): void {
    this.#send({
      type: "hello",
      protocol: AGENT_PROTOCOL,
      version: MOSA_VERSION,
      capabilities: CAPABILITIES,
      ...node,
      run: this.dispatcher.run,
    });
  }

  /** Dropped when the server is slow to read: the step's result has its output anyway. */
  sendOutput(output: Output): void {
    if (this.socket.bufferedAmount < MIB) this.#send(output);
  }

  /** Takes no new request, replies to the current one, and closes. */
  async drain(): Promise<void> {
    this.#isDraining = true;
    await this.dispatcher.release();
    this.socket.close(CLOSE.goingAway);
    this.#timeout = this.#terminateAfter(SECOND);
  }

  #receive(message: ControllerMessage): void {
    this.#timeout.refresh();
    switch (message.type) {
      case "welcome":
        this.#wasWelcomed = true;
        this.#timeout = this.#terminateAfter(message.heartbeatMs * MISSED_HEARTBEATS);
        return this.onWelcome();
      case "observe":
        this.#probes = message.probes ?? this.#probes;
        return this.#answer({ ...message, probes: this.#probes });
      case "stage":
      case "diff":
        return this.#answer(message);
      case "end":
        return this.dispatcher.end(message.run, message.state, message.kind);
    }
  }

  #answer(request: ControllerRequest): void {
    if (this.#isDraining) return;
    const replied = this.dispatcher.dispatch(request);
    void replied.then((reply) => this.socket.send(encodeReply(this.#deduplicated(reply, request))));
  }

  /** Replaces what the server already holds by its id. */
  #deduplicated(reply: Reply, request: ControllerRequest): Reply {
    if (reply.type !== "observed" || request.type !== "observe") return reply;
    const { observations, ledger } = reply;
    const id = partIdOf(JSON.stringify(observations));
    if (this.#lastLedger?.summary !== ledger)
      this.#lastLedger = { summary: ledger, id: partIdOf(JSON.stringify(ledger)) };
    const ledgerId = this.#lastLedger?.id;
    return {
      ...reply,
      observations: id === request.stored ? id : observations,
      ledger: ledgerId === request.storedLedger ? ledgerId : ledger,
    };
  }

  #send(message: AgentMessage): void {
    this.socket.send(JSON.stringify(message));
  }

  #terminateAfter(milliseconds: number): NodeJS.Timeout {
    clearTimeout(this.#timeout);
    return setTimeout(() => this.socket.terminate(), milliseconds).unref();
  }
}

/** A report that is too large loses its output and diffs, so that the steps' states still arrive. */
function encodeReply(reply: Reply): string {
  const text = JSON.stringify(reply);
  if (Buffer.byteLength(text) <= LIMITS.agentMessageBytes) return text;
  const limit = `the limit of ${LIMITS.agentMessageBytes / MIB} MiB`;
  if (reply.type !== "reported") {
    return JSON.stringify({
      type: "faulted",
      key: reply.key,
      reason: `The node's observations are over ${limit}.`,
    });
  }
  const output = `[left out: the stage's report was over ${limit}]`;
  return JSON.stringify({
    ...reply,
    results: reply.results.map((result) => ({ ...result, output, diff: undefined })),
  });
}
