import { crc32 } from "node:zlib";
import { SECOND } from "../../../shared/protocol/duration.ts";
import type { Schedule } from "../../../shared/store/records/schedules.ts";

// Each node is scheduled at a fixed point of the interval, which follows from its name. So the fleet is spread
// over the interval, and nodes that come or go change no other node's time.

type Timing = Pick<Schedule, "name" | "everyMs" | "servedTo">;

const TICKS_PER_INTERVAL = 60;

/** How often a schedule queues the runs that have become due. */
export function tickMs({ everyMs }: Pick<Schedule, "everyMs">): number {
  return Math.round(Math.min(Math.max(everyMs / TICKS_PER_INTERVAL, SECOND / 2), 10 * SECOND));
}

/** At `now` or before. */
export function lastScheduledTime({ name, everyMs }: Timing, node: string, now: number): number {
  // A CRC is cheap enough for every node at every tick. The multiplication scatters names that are alike.
  const scattered = Math.imul(crc32(`${name}/${node}`), 0x9e3779b1) >>> 0;
  const offset = Math.floor((scattered / 2 ** 32) * everyMs);
  return now - ((now - offset) % everyMs);
}

/** Whether a node's scheduled time has come. After a long outage the older times are skipped, or all would run at once. */
export function isDue(schedule: Timing, node: string, now: number): boolean {
  const since = Math.max(schedule.servedTo, now - Math.max(schedule.everyMs / 10, 10 * tickMs(schedule)));
  return lastScheduledTime(schedule, node, now) > since;
}
