import Type from "typebox";
import { NodeName, PageOf } from "../../../shared/protocol/api/common.ts";
import { LockBody, NodesQuery, NodeStatus } from "../../../shared/protocol/api/nodes.ts";
import type { Context } from "../context.ts";
import type { App } from "../http/app-type.ts";
import { lockNode, revokeNode, unlockNode } from "./holds.ts";
import { findNode } from "./records.ts";
import { visibleNodes } from "./selection.ts";
import { listStatuses, readStatus } from "./status.ts";

const ONE_NODE = { params: Type.Object({ name: NodeName }), response: { 200: NodeStatus } };

export function statusRoutes(app: App, context: Context): void {
  const config = { access: "viewer" } as const;
  app.get(
    "/v1/nodes",
    {
      config,
      schema: {
        summary: "List nodes, by name",
        querystring: NodesQuery,
        response: { 200: PageOf(NodeStatus) },
      },
    },
    async ({ caller, query }) => listStatuses(context, await visibleNodes(context, caller), query),
  );
  app.get(
    "/v1/nodes/:name",
    { config, schema: { summary: "How a node is doing", ...ONE_NODE } },
    async ({ caller, params }) =>
      readStatus(context, (await findNode(context.store, caller, params.name)).value),
  );
  holdRoutes(app, context);
}

function holdRoutes(app: App, context: Context): void {
  const config = { access: "operator" } as const;
  const { store } = context;
  app.put(
    "/v1/nodes/:name/lock",
    { config, schema: { summary: "Keep all runs off a node", body: LockBody, ...ONE_NODE } },
    async ({ caller, params, body }) =>
      readStatus(context, await lockNode(store, caller, params.name, body.reason)),
  );
  app.delete(
    "/v1/nodes/:name/lock",
    { config, schema: { summary: "Let a node have runs again", ...ONE_NODE } },
    async ({ caller, params }) => readStatus(context, await unlockNode(store, caller, params.name)),
  );
  app.post(
    "/v1/nodes/:name/revoke",
    { config, schema: { summary: "End the enrolment of a node's agent, and keep the node", ...ONE_NODE } },
    async ({ caller, params }) => readStatus(context, await revokeNode(store, caller, params.name)),
  );
}
