import type { LimitFunction } from "p-limit";
import type { WebSocket } from "ws";
import { AGENT_PROTOCOL, CLOSE, type ControllerMessage } from "../../../shared/protocol/agent-protocol.ts";
import type { AgentMessage, Hello } from "../../../shared/protocol/api/agent-messages.ts";
import { SECOND } from "../../../shared/protocol/duration.ts";
import { isUnavailable } from "../../../shared/store/redis/connection.ts";
import type { Context } from "../context.ts";
import type { Dialler } from "./arrival.ts";
import { Driver } from "./driver.ts";
import { parseAgentMessage, ProtocolError } from "./messages.ts";

const RETRY_MS = SECOND;
const CLOSE_GRACE_MS = SECOND;

/** One agent's socket. It validates what comes in, finds a dead peer, and gives the driver one turn at a time. */
export class Session {
  readonly closed: Promise<void>;
  readonly #context: Context;
  readonly #node: string;
  readonly #socket: WebSocket;
  readonly #dialler: Dialler;
  readonly #turnstile: LimitFunction;
  #driver: Driver | undefined;
  #turns: Promise<void> | undefined;
  #wantsTurn = false;
  #isUrgent = false;
  #pulseChecks = 0;
  #wasHeard = true;

  constructor(context: Context, node: string, socket: WebSocket, dialler: Dialler, turnstile: LimitFunction) {
    this.#context = context;
    this.#node = node;
    this.#socket = socket;
    this.#dialler = dialler;
    this.#turnstile = turnstile;
    socket.on("pong", () => (this.#wasHeard = this.#driver !== undefined));
    socket.on("message", (data: Buffer) => {
      if (this.#isOpen) this.#guard(() => this.#receive(parseAgentMessage(data.toString())));
    });
    this.closed = new Promise((resolve) => socket.once("close", resolve)).then(() => this.#depart());
  }

  /** Something about the node has changed in Redis. */
  wake(): void {
    this.#wantsTurn = true;
    this.#turns ??= this.#takeTurns();
  }

  /** Someone waits for this very node, so its turns skip the turnstile until its line is empty. */
  hurry(): void {
    this.#isUrgent = true;
    this.wake();
  }

  /** Counts calls and not time, so that a controller that was frozen does not blame its agents. */
  checkPulse(callsPerBeat: number): void {
    // A throttled node's pongs are waiting to be read.
    if (++this.#pulseChecks % callsPerBeat !== 0 || this.#socket.isPaused) return;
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
    if (message.type === "hello") return this.#greet(message);
    if (this.#driver === undefined) throw new ProtocolError("The first message must be hello.");
    if (message.type === "output") this.#driver.takeOutput(message);
    else if (this.#driver.takeReply(message)) this.wake();
  }

  #greet(hello: Hello): void {
    if (this.#driver !== undefined) throw new ProtocolError("Only the first message may be hello.");
    if (hello.protocol !== AGENT_PROTOCOL) {
      return this.close(
        CLOSE.unsupported,
        `This server speaks protocol ${AGENT_PROTOCOL}, not ${hello.protocol}.`,
      );
    }
    const send = (message: ControllerMessage): void => this.#socket.send(JSON.stringify(message));
    this.#driver = new Driver(this.#context, this.#node, { ...hello, ...this.#dialler }, send);
    this.wake();
  }

  async #takeTurns(): Promise<void> {
    // Yields first, so that `#turns` is set before it can be cleared.
    await Promise.resolve();
    try {
      while (this.#wantsTurn && this.#isOpen) {
        await (this.#isUrgent ? this.#takeTurn() : this.#turnstile(() => this.#takeTurn()));
      }
    } catch (error) {
      if (isUnavailable(error)) retrySoon(() => this.wake());
      else this.#fail(error);
    }
    this.#turns = undefined;
  }

  async #takeTurn(): Promise<void> {
    this.#wantsTurn = false;
    const outcome = this.#isOpen ? await this.#driver?.turn() : undefined;
    if (outcome === "superseded")
      this.close(CLOSE.superseded, "This connection no longer stands for the node.");
    if (outcome === "idle" && !this.#wantsTurn) this.#isUrgent = false;
    if (outcome === "moved") this.#wantsTurn = true;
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
    const { log } = this.#context;
    if (error instanceof ProtocolError) log.warn({ node: this.#node }, error.message);
    else log.error({ node: this.#node, err: error }, "a connection failed");
    this.close(CLOSE.invalid, error instanceof ProtocolError ? error.message : "The controller failed.");
  }

  /** Tried until Redis takes it: a node that still counted as connected would keep its runs waiting for good. */
  async #depart(): Promise<void> {
    await this.#turns;
    try {
      await this.#driver?.depart();
    } catch (error) {
      if (isUnavailable(error)) retrySoon(() => void this.#depart());
      else this.#context.log.error({ node: this.#node, err: error }, "recording a departure failed");
    }
  }
}

function retrySoon(action: () => void): void {
  setTimeout(action, RETRY_MS * (0.5 + Math.random())).unref();
}
