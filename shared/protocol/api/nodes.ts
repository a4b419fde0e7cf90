import Type from "typebox";
import { NODE_STATES } from "../node-state.ts";
import { FINAL_RUN_STATES } from "../run.ts";
import { CLOSED, Nullable, PageQuery, SelectorText, Timestamp } from "./common.ts";

export const NodeStatus = Type.Object({
  name: Type.String(),
  environment: Type.String(),
  tags: Type.Array(Type.String()),
  state: Type.Enum(NODE_STATES),
  connected: Type.Boolean(),
  agentVersion: Nullable(Type.String()),
  revision: Nullable(Type.String({ description: "The assigned revision" })),
  lastRun: Nullable(
    Type.Object({ id: Type.String(), state: Type.Enum(FINAL_RUN_STATES), endedAt: Timestamp }),
  ),
  checkedAt: Nullable(Timestamp),
  queue: Type.Array(Type.String(), { description: "The ids of its runs that have not ended, oldest first" }),
  lock: Nullable(Type.Object({ reason: Type.String(), by: Type.String(), at: Timestamp })),
});
export type NodeStatus = Type.Static<typeof NodeStatus>;

export const NodesQuery = Type.Object({
  ...PageQuery,
  select: Type.Optional(SelectorText),
  state: Type.Optional(Type.Enum(NODE_STATES)),
});
export type NodesQuery = Type.Static<typeof NodesQuery>;

export const LockBody = Type.Object({ reason: Type.String({ minLength: 1, maxLength: 500 }) }, CLOSED);
