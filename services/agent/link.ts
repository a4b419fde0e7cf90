import type { WebSocket } from "ws";
import { AGENT_PROTOCOL, CLOSE, type ControllerMessage } from "../../shared/protocol/agent-protocol.ts";
import type { AgentMessage, Reply } from "../../shared/protocol/api/agent-messages.ts";
import { SECOND } from "../../shared/protocol/duration.ts";
import { partIdOf } from "../../shared/protocol/hash.ts";
import { LIMITS, MIB } from "../../shared/protocol/limits.ts";
import type { ProbeKey } from "../../shared/protocol/probe.ts";
import type { Facts } from "../../shared/protocol/snapshot.ts";
import { MOSA_VERSION } from "../../shared/protocol/version.ts";
import { CAPABILITIES } from "../../shared/stdlib/registry.ts";
import type { Request } from "./assignment.ts";
import type { Desk } from "./desk.ts";

const WELCOME_WITHIN_MS = 30 * SECOND;
const MISSED_HEARTBEATS = 2.5;

export interface Parting {
  readonly code: number;
  readonly reason: string;
  readonly wasWelcomed: boolean;
}

/** One connection to a controller. */
export class Link {
  readonly closed: Promise<Parting>;
  #silence: NodeJS.Timeout;
  #probes: readonly ProbeKey[] = [];
  #wasWelcomed = false;
  #isDraining = false;

  constructor(
    private readonly socket: WebSocket,
    private readonly desk: Desk,
    private readonly onWelcome: () => void,
  ) {
    this.#silence = this.#hangUpAfter(WELCOME_WITHIN_MS);
    socket.on("ping", () => this.#silence.refresh());
    socket.on("message", (data: Buffer) => this.#receive(JSON.parse(data.toString()) as ControllerMessage));
    this.closed = new Promise((resolve) => {
      socket.once("close", (code, reason) => {
        clearTimeout(this.#silence);
        resolve({ code, reason: reason.toString(), wasWelcomed: this.#wasWelcomed });
      });
    });
  }

  greet(facts: Facts, owed: readonly string[], metricsPort: number | undefined): void {
    this.#send({
      type: "hello",
      protocol: AGENT_PROTOCOL,
      version: MOSA_VERSION,
      capabilities: CAPABILITIES,
      facts,
      owed,
      run: this.desk.run,
      metricsPort,
    });
  }

  /** Dropped when the server is slow to read: the step's result has its output anyway. */
  offer(message: AgentMessage): void {
    if (this.socket.bufferedAmount < MIB) this.#send(message);
  }

  /** Takes no new request, reports the one at hand, and closes. */
  async drain(): Promise<void> {
    this.#isDraining = true;
    await this.desk.rest();
    this.socket.close(CLOSE.goingAway);
    this.#silence = this.#hangUpAfter(SECOND);
  }

  #receive(message: ControllerMessage): void {
    this.#silence.refresh();
    switch (message.type) {
      case "welcome":
        this.#wasWelcomed = true;
        this.#silence = this.#hangUpAfter(message.heartbeatMs * MISSED_HEARTBEATS);
        return this.onWelcome();
      case "observe":
        this.#probes = message.probes ?? this.#probes;
        return this.#answer({ ...message, probes: this.#probes });
      case "stage":
        return this.#answer(message);
      case "end":
        return this.desk.end(message.run, message.state, message.kind);
    }
  }

  #answer(request: Request): void {
    if (!this.#isDraining)
      void this.desk.take(request).then((reply) => this.socket.send(encodeReply(abridged(reply, request))));
  }

  #send(message: AgentMessage): void {
    this.socket.send(JSON.stringify(message));
  }

  #hangUpAfter(milliseconds: number): NodeJS.Timeout {
    clearTimeout(this.#silence);
    return setTimeout(() => this.socket.terminate(), milliseconds).unref();
  }
}

function abridged(reply: Reply, request: Request): Reply {
  if (reply.type !== "observed" || request.type !== "observe") return reply;
  const id = partIdOf(JSON.stringify(reply.observations));
  return id === request.stored ? { ...reply, observations: id } : reply;
}

/** A report that is too large sheds its output and diffs, so that the steps' states still arrive. */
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
