import { SECOND } from "../../protocol/duration.ts";
import type { Store } from "../store.ts";
import { table } from "../table.ts";

/** A node's latest connection. A controller closes any socket of the node that this row does not name. */
export interface ConnectionRecord {
  readonly id: string;
  readonly controller: string;
  readonly agentVersion: string;
  /** Where the socket comes from. */
  readonly address?: string;
  readonly metricsPort?: number;
  readonly openedAt: number;
  readonly closedAt?: number;
}

export const CONNECTIONS = table<ConnectionRecord>("connections");

/** The time of each controller's last heartbeat. */
export const CONTROLLERS = table<number>("controllers");

export const CONTROLLER_HEARTBEAT_MS = 2 * SECOND;
export const CONTROLLER_PRESUMED_DEAD_MS = 10 * SECOND;

/** Since when a node has been without a connection (0 if it never had one), or undefined while it has one. */
export function awaySince(
  connection: ConnectionRecord | undefined,
  controllers: ReadonlyMap<string, number>,
  now: number,
): number | undefined {
  if (connection === undefined) return 0;
  if (connection.closedAt !== undefined) return connection.closedAt;
  const heartbeatAt = controllers.get(connection.controller) ?? connection.openedAt;
  return now - heartbeatAt > CONTROLLER_PRESUMED_DEAD_MS ? heartbeatAt : undefined;
}

/** The ids of the controllers that are not presumed dead, sorted. */
export async function liveControllers(store: Store): Promise<string[]> {
  const controllers = [...(await store.all(CONTROLLERS))];
  return controllers
    .flatMap(([id, at]) => (store.now() - at > CONTROLLER_PRESUMED_DEAD_MS ? [] : [id]))
    .sort();
}
