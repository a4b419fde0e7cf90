import { crc32 } from "node:zlib";
import { SECOND } from "../../../shared/protocol/duration.ts";
import type { Schedule } from "../../../shared/store/records/schedules.ts";

// Each node has its turn at a fixed point of the interval, which follows from its name. So the fleet is spread
// over the interval, and nodes that come or go move no other node's turn.

type Timing = Pick<Schedule, "name" | "everyMs" | "servedTo">;

const TICKS_PER_INTERVAL = 60;

/** How often the turns that have come are served. */
export function tickMs({ everyMs }: Pick<Schedule, "everyMs">): number {
  return Math.round(Math.min(Math.max(everyMs / TICKS_PER_INTERVAL, SECOND / 2), 10 * SECOND));
}

/** The time of a node's last turn, at `now` or before. */
export function lastTurn({ name, everyMs }: Timing, node: string, now: number): number {
  // A CRC is cheap enough for every node at every tick. The multiplication scatters names that are alike.
  const scattered = Math.imul(crc32(`${name}/${node}`), 0x9e3779b1) >>> 0;
  const offset = Math.floor((scattered / 2 ** 32) * everyMs);
  return now - ((now - offset) % everyMs);
}

/** Whether a node's turn has come. After a long outage the older turns are dropped, or all would run at once. */
export function isDue(schedule: Timing, node: string, now: number): boolean {
  const since = Math.max(schedule.servedTo, now - Math.max(schedule.everyMs / 10, 10 * tickMs(schedule)));
  return lastTurn(schedule, node, now) > since;
}
