import Type from "typebox";
import { DAY, SECOND } from "../duration.ts";
import { SCHEDULE_NAME_PATTERN } from "../names.ts";
import { CLOSED, EnvironmentName, Nullable, SelectorText, Timestamp } from "./common.ts";

export const CreateScheduleBody = Type.Object(
  {
    name: Type.String({ pattern: SCHEDULE_NAME_PATTERN }),
    everyMs: Type.Integer({ minimum: SECOND, maximum: 30 * DAY }),
    environment: Type.Optional(EnvironmentName),
    select: Type.Optional(SelectorText),
    dryRun: Type.Optional(Type.Boolean({ description: "Only report drift" })),
  },
  CLOSED,
);
export type CreateScheduleBody = Type.Static<typeof CreateScheduleBody>;

export const ScheduleView = Type.Object({
  name: Type.String(),
  everyMs: Type.Integer(),
  environment: Type.String(),
  select: Nullable(Type.String()),
  dryRun: Type.Boolean(),
  paused: Type.Boolean(),
  by: Type.String(),
  createdAt: Timestamp,
});
export type ScheduleView = Type.Static<typeof ScheduleView>;

export const ScheduledNode = Type.Object({
  name: Type.String(),
  condition: Nullable(Type.Enum(["converged", "drifted", "failing"])),
  checkedAt: Nullable(Timestamp),
  nextAt: Nullable(Timestamp),
  skipped: Nullable(Type.String({ description: "Why a run scheduled for now would be skipped" })),
});
export type ScheduledNode = Type.Static<typeof ScheduledNode>;
