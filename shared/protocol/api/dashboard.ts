import Type from "typebox";
import { NODE_STATES } from "../nodes/node-state.ts";
import type { Gate } from "../plan.ts";
import type { Difference } from "../probe.ts";
import { AnyObject, Nullable, Timestamp } from "./common.ts";

// These routes serve the dashboard of the same release. They are not part of the stable API.

export const FleetNode = Type.Object({
  name: Type.String(),
  environment: Type.String(),
  tags: Type.Unsafe<readonly string[]>(Type.Array(Type.String())),
  state: Type.Enum(NODE_STATES),
  connected: Type.Boolean(),
  busy: Type.Boolean({ description: "It has a run that is queued or under way" }),
  checkedAt: Nullable(Timestamp),
});
export type FleetNode = Type.Static<typeof FleetNode>;

export const GraphStep = Type.Object({
  name: Type.String(),
  when: Type.Enum(["always", "recheck", "refresh"]),
  declaration: Type.String(),
  place: Type.String(),
  command: Nullable(Type.String()),
  changes: Type.Unsafe<readonly Difference[]>(Type.Array(AnyObject)),
  diff: Type.Optional(Type.String({ description: "In a dry run" })),
  waitsAt: Type.Unsafe<readonly number[]>(Type.Array(Type.Integer())),
});
export type GraphStep = Type.Static<typeof GraphStep>;

/** A declaration's text in its manifest. */
export const Excerpt = Type.Object({
  place: Type.String(),
  firstLine: Type.Integer(),
  lines: Type.Array(Type.String()),
});
export type Excerpt = Type.Static<typeof Excerpt>;

export const RunGraph = Type.Object({
  stages: Type.Array(Type.Array(GraphStep), { description: "Empty while the run has no plan" }),
  gates: Type.Unsafe<readonly Gate[]>(Type.Array(AnyObject)),
  excerpts: Type.Array(Excerpt),
});
export type RunGraph = Type.Static<typeof RunGraph>;
