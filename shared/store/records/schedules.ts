import { table } from "../table.ts";

/** The record. BullMQ's job schedulers are rebuilt from it. */
export interface Schedule {
  readonly name: string;
  readonly everyMs: number;
  readonly environment: string;
  readonly select?: string;
  readonly dryRun: boolean;
  readonly paused: boolean;
  readonly by: string;
  readonly createdAt: number;
  /** The runs that were scheduled up to this time have been queued or skipped. */
  readonly servedTo: number;
}

export const SCHEDULES = table<Schedule>("schedules");
