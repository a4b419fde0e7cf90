import pLimit from "p-limit";
import type { WebSocket } from "ws";
import { CLOSE } from "../../../shared/protocol/agent-protocol.ts";
import { repeat, type Stoppable } from "../../../shared/support/repeat.ts";
import type { Notifier } from "../../../shared/store/notifier.ts";
import { CONNECTIONS } from "../../../shared/store/records/presence.ts";
import type { SocketOrigin } from "./connections.ts";
import type { AgentDependencies } from "./dependencies.ts";
import { AgentSession } from "./session.ts";

const HEARTBEAT_SLICES = 10;

// A wave of thousands then takes the event loop and Redis a little at a time, and API requests get in between.
const MAX_CONCURRENT_POLLS = 32;

/** The agents connected to this controller. */
export class AgentSessions implements Stoppable {
  readonly #deps: AgentDependencies;
  readonly #byNode = new Map<string, AgentSession>();
  readonly #limit = pLimit(MAX_CONCURRENT_POLLS);
  readonly #heartbeat: Stoppable;
  #slices = 0;
  #stopping = false;

  constructor(deps: AgentDependencies, notifier: Notifier) {
    this.#deps = deps;
    notifier.on("node", (node) => this.#byNode.get(node)?.wake());
    notifier.on("urgent-node", (node) => this.#byNode.get(node)?.wakeUrgently());
    // Each slice pings only those that are due, which spreads the pings as the connections were spread.
    this.#heartbeat = repeat(
      "The agents' heartbeat",
      deps.heartbeatMs / HEARTBEAT_SLICES,
      deps.log,
      async () => {
        for (const session of this.#byNode.values()) session.pingIfDue(HEARTBEAT_SLICES);
        if (++this.#slices % HEARTBEAT_SLICES === 0) await this.#wakeSuperseded();
      },
    );
  }

  accept(node: string, socket: WebSocket, origin: SocketOrigin): void {
    if (this.#stopping) return socket.close(CLOSE.goingAway);
    this.#byNode.get(node)?.close(CLOSE.superseded, "The node has connected again.");
    const session = new AgentSession(this.#deps, node, socket, origin, this.#limit);
    this.#byNode.set(node, session);
    void session.closed.then(() => {
      if (this.#byNode.get(node) === session) this.#byNode.delete(node);
    });
  }

  async stop(): Promise<void> {
    this.#stopping = true;
    const sessions = [...this.#byNode.values()];
    for (const session of sessions) session.close(CLOSE.goingAway, "The controller is stopping.");
    await Promise.all([this.#heartbeat.stop(), ...sessions.map((session) => session.closed)]);
  }

  /** Makes up for a lost notification: a session whose node was revoked or connected elsewhere closes when woken. */
  async #wakeSuperseded(): Promise<void> {
    const { store, controllerId } = this.#deps;
    const nodes = [...this.#byNode.keys()];
    const connections = await store.getMany(CONNECTIONS, nodes);
    for (const [at, node] of nodes.entries()) {
      const connection = connections[at];
      if (connection?.controller !== controllerId || connection.closedAt !== undefined)
        this.#byNode.get(node)?.wake();
    }
  }
}
