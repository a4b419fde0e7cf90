import type { LimitFunction } from "p-limit";
import type { WebSocket } from "ws";
import { AGENT_PROTOCOL, CLOSE, type ControllerMessage } from "../../../shared/protocol/agent-protocol.ts";
import type { AgentMessage, Hello } from "../../../shared/protocol/api/agent-messages.ts";
import { SECOND } from "../../../shared/protocol/duration.ts";
import { isUnavailable } from "../../../shared/store/errors.ts";
import type { SocketOrigin } from "./connections.ts";
import type { AgentDependencies } from "./dependencies.ts";
import { NodeDriver } from "./driver.ts";
import { parseAgentMessage, ProtocolError } from "./messages.ts";

const RETRY_MS = SECOND;
const CLOSE_GRACE_MS = SECOND;

/** One agent's socket. It validates what comes in, finds a dead peer, and polls the driver, never twice at once. */
export class AgentSession {
  readonly closed: Promise<void>;
  readonly #deps: AgentDependencies;
  readonly #node: string;
  readonly #socket: WebSocket;
  readonly #origin: SocketOrigin;
  readonly #limit: LimitFunction;
  #driver: NodeDriver | undefined;
  #polling: Promise<void> | undefined;
  #needsPoll = false;
  #isUrgent = false;
  #pingCalls = 0;
  #wasHeard = true;

  constructor(
    deps: AgentDependencies,
    node: string,
    socket: WebSocket,
    origin: SocketOrigin,
    limit: LimitFunction,
  ) {
    this.#deps = deps;
    this.#node = node;
    this.#socket = socket;
    this.#origin = origin;
    this.#limit = limit;
    socket.on("pong", () => (this.#wasHeard = this.#driver !== undefined));
    socket.on("message", (data: Buffer) => {
      if (this.#isOpen) this.#guard(() => this.#receive(parseAgentMessage(data.toString())));
    });
    this.closed = new Promise((resolve) => socket.once("close", resolve)).then(() => this.#disconnect());
  }

  /** Something about the node has changed in Redis. */
  wake(): void {
    this.#needsPoll = true;
    this.#polling ??= this.#pollUntilWaiting();
  }

  /** Someone waits for this very node, so its polls bypass the limit until its queue is empty. */
  wakeUrgently(): void {
    this.#isUrgent = true;
    this.wake();
  }

  /** Drops a peer that has not answered the last ping. It counts calls, not time, so a frozen controller drops none. */
  pingIfDue(callsPerPing: number): void {
    // A throttled node's pongs are waiting to be read.
    if (++this.#pingCalls % callsPerPing !== 0 || this.#socket.isPaused) return;
    if (!this.#wasHeard) return this.#socket.terminate();
    this.#wasHeard = false;
    this.#socket.ping();
  }

  close(code: number, reason: string): void {
    this.#socket.close(code, reason.slice(0, 120));
    setTimeout(() => this.#socket.terminate(), CLOSE_GRACE_MS).unref();
  }

  get #isOpen(): boolean {
    return this.#socket.readyState === this.#socket.OPEN;
  }

  #receive(message: AgentMessage): void {
    this.#wasHeard = true;
    if (message.type === "hello") return this.#receiveHello(message);
    if (this.#driver === undefined) throw new ProtocolError("The first message must be hello.");
    if (message.type === "output") this.#driver.acceptOutput(message);
    else if (this.#driver.acceptReply(message)) this.wake();
  }

  #receiveHello(hello: Hello): void {
    if (this.#driver !== undefined) throw new ProtocolError("Only the first message may be hello.");
    if (hello.protocol !== AGENT_PROTOCOL) {
      return this.close(
        CLOSE.unsupported,
        `This server speaks protocol ${AGENT_PROTOCOL}, not ${hello.protocol}.`,
      );
    }
    const send = (message: ControllerMessage): void => this.#socket.send(JSON.stringify(message));
    this.#driver = new NodeDriver(this.#deps, this.#node, { ...hello, ...this.#origin }, send);
    this.wake();
  }

  async #pollUntilWaiting(): Promise<void> {
    // Yields first, so that `#polling` is set before it can be cleared.
    await Promise.resolve();
    try {
      while (this.#needsPoll && this.#isOpen) {
        await (this.#isUrgent ? this.#poll() : this.#limit(() => this.#poll()));
      }
    } catch (error) {
      if (isUnavailable(error)) retrySoon(() => this.wake());
      else this.#fail(error);
    }
    this.#polling = undefined;
  }

  async #poll(): Promise<void> {
    this.#needsPoll = false;
    const result = this.#isOpen ? await this.#driver?.poll() : undefined;
    if (result === "superseded")
      this.close(CLOSE.superseded, "This connection no longer stands for the node.");
    if (result === "idle" && !this.#needsPoll) this.#isUrgent = false;
    if (result === "progressed") this.#needsPoll = true;
  }

  #guard(action: () => void): void {
    try {
      action();
    } catch (error) {
      this.#fail(error);
    }
  }

  /** Whatever goes wrong with one node ends that node's connection, and nothing else. */
  #fail(error: unknown): void {
    const { log } = this.#deps;
    if (error instanceof ProtocolError) log.warn({ node: this.#node }, error.message);
    else log.error({ node: this.#node, err: error }, "a connection failed");
    this.close(CLOSE.invalid, error instanceof ProtocolError ? error.message : "The controller failed.");
  }

  /** Tried until Redis takes it: a node that still counted as connected would keep its runs waiting forever. */
  async #disconnect(): Promise<void> {
    await this.#polling;
    try {
      await this.#driver?.disconnect();
    } catch (error) {
      if (isUnavailable(error)) retrySoon(() => void this.#disconnect());
      else this.#deps.log.error({ node: this.#node, err: error }, "recording a disconnection failed");
    }
  }
}

function retrySoon(action: () => void): void {
  setTimeout(action, RETRY_MS * (0.5 + Math.random())).unref();
}
