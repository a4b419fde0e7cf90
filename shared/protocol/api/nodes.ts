import Type, { type TProperties, type TUnsafe } from "typebox";
import type { JsonObject } from "../json.ts";
import { NODE_STATES } from "../nodes/node-state.ts";
import { FINAL_RUN_STATES } from "../run.ts";
import {
  AnyObject,
  CLOSED,
  EnvironmentName,
  NodeName,
  Nullable,
  PageQuery,
  SelectorText,
  Timestamp,
} from "./common.ts";
import { LeftBehindList } from "./ledger.ts";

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
  leftBehindCount: Type.Integer({ description: "How many things are no longer declared, and still there" }),
});
export type NodeStatus = Type.Static<typeof NodeStatus>;

export const NodeDetails = Type.Object({
  ...NodeStatus.properties,
  leftBehind: LeftBehindList,
  lostLedger: Nullable(Type.String({ description: "What happened to its ledger, such as `was damaged`" })),
});
export type NodeDetails = Type.Static<typeof NodeDetails>;

export const ForgetBody = Type.Object(
  {
    things: Type.Optional(
      Type.Array(Type.String(), { minItems: 1, description: "Paths, names or declarations" }),
    ),
    all: Type.Optional(Type.Literal(true, { description: "Also ends the warning about a lost ledger" })),
  },
  CLOSED,
);
export type ForgetBody = Type.Static<typeof ForgetBody>;

export const Forgotten = Type.Object({ forgotten: LeftBehindList, leftBehind: LeftBehindList });
export type Forgotten = Type.Static<typeof Forgotten>;

export const NodesQuery = Type.Object({
  ...PageQuery,
  select: Type.Optional(SelectorText),
  state: Type.Optional(Type.Enum(NODE_STATES)),
});
export type NodesQuery = Type.Static<typeof NodesQuery>;

export const LockBody = Type.Object({ reason: Type.String({ minLength: 1, maxLength: 500 }) }, CLOSED);

const configurationFields = {
  chef_environment: EnvironmentName,
  run_list: Type.Array(Type.String()),
  normal: AnyObject,
  policy_name: NodeName,
  policy_group: NodeName,
};
const runtimeFields = { default: AnyObject, override: AnyObject, automatic: AnyObject };
const markerFields = { json_class: Type.Literal("Chef::Node"), chef_type: Type.Literal("node") };

/** For /openapi.json. The rules themselves are in node-document.ts. */
export const NODE_DOCUMENTS = {
  configuration: NodeDocument(configurationFields),
  runtime: NodeDocument(runtimeFields),
  whole: NodeDocument({ ...configurationFields, ...runtimeFields, ...markerFields }),
};

export const NodeCreated = Type.Object({ uri: Type.String() });
export const NodeUrls = Type.Record(Type.String(), Type.String());

function NodeDocument(fields: TProperties): TUnsafe<JsonObject> {
  return Type.Unsafe(Type.Partial(Type.Object({ name: NodeName, ...fields })));
}
