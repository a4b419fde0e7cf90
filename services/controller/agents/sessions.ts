import pLimit from "p-limit";
import type { WebSocket } from "ws";
import { CLOSE } from "../../../shared/protocol/agent-protocol.ts";
import { repeat, type Stoppable } from "../../../shared/service/repeat.ts";
import { CONNECTIONS } from "../../../shared/store/records/presence.ts";
import type { Context } from "../context.ts";
import type { Dialler } from "./arrival.ts";
import { Session } from "./session.ts";

const HEARTBEAT_SLICES = 10;

// A wave of thousands then takes the event loop and Redis a little at a time, and API requests get in between.
const TURNS_AT_ONCE = 32;

/** The agents connected to this controller. */
export class Sessions implements Stoppable {
  readonly #context: Context;
  readonly #byNode = new Map<string, Session>();
  readonly #turnstile = pLimit(TURNS_AT_ONCE);
  readonly #heartbeat: Stoppable;
  readonly #sweep: Stoppable;
  #stopping = false;

  constructor(context: Context) {
    this.#context = context;
    context.doorbell.on("node", (node) => this.#byNode.get(node)?.wake());
    context.doorbell.on("urgent-node", (node) => this.#byNode.get(node)?.hurry());
    // Each round pings only those that are due, which spreads the pings as the connections were spread.
    const restMs = context.settings.heartbeatMs / HEARTBEAT_SLICES;
    this.#heartbeat = repeat("The agents' heartbeat", restMs, context.log, async () => {
      for (const session of this.#byNode.values()) session.checkPulse(HEARTBEAT_SLICES);
    });
    this.#sweep = repeat("The sweep of connections", context.settings.heartbeatMs, context.log, () =>
      this.#wakeStrays(),
    );
  }

  accept(node: string, socket: WebSocket, dialler: Dialler): void {
    if (this.#stopping) return socket.close(CLOSE.goingAway);
    this.#byNode.get(node)?.close(CLOSE.superseded, "The node has connected again.");
    const session = new Session(this.#context, node, socket, dialler, this.#turnstile);
    this.#byNode.set(node, session);
    void session.closed.then(() => {
      if (this.#byNode.get(node) === session) this.#byNode.delete(node);
    });
  }

  async stop(): Promise<void> {
    this.#stopping = true;
    const sessions = [...this.#byNode.values()];
    for (const session of sessions) session.close(CLOSE.goingAway, "The controller is stopping.");
    await Promise.all([
      this.#heartbeat.stop(),
      this.#sweep.stop(),
      ...sessions.map((session) => session.closed),
    ]);
  }

  /** Makes up for a lost ring or write: a session whose node was revoked or is held elsewhere closes at its next turn. */
  async #wakeStrays(): Promise<void> {
    const { store, presence } = this.#context;
    const nodes = [...this.#byNode.keys()];
    const connections = await store.getMany(CONNECTIONS, nodes);
    for (const [at, node] of nodes.entries()) {
      const connection = connections[at];
      if (connection?.controller !== presence.id || connection.closedAt !== undefined)
        this.#byNode.get(node)?.wake();
    }
  }
}
