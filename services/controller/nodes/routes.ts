import Type from "typebox";
import { NodeName, PageOf } from "../../../shared/protocol/api/common.ts";
import {
  ForgetBody,
  Forgotten,
  LockBody,
  NodesQuery,
  NodeStatus,
  NodeDetails,
} from "../../../shared/protocol/api/nodes.ts";
import type { App } from "../http/app.ts";
import { forgetOnNode, type ForgettingStores } from "./forgetting.ts";
import { lockNode, revokeNode, unlockNode } from "./locks.ts";
import { findNode } from "./records.ts";
import { visibleNodes } from "./selection.ts";
import { listStatuses, readStatus, type StatusSources, viewNode } from "./status.ts";

const NAME = Type.Object({ name: NodeName });
const ONE_NODE = { params: NAME, response: { 200: NodeStatus } };

export function nodeRoutes(app: App, sources: StatusSources & ForgettingStores): void {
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
    async ({ caller, query }) => listStatuses(sources, await visibleNodes(sources.inventory, caller), query),
  );
  app.get(
    "/v1/nodes/:name",
    { config, schema: { summary: "How a node is doing", params: NAME, response: { 200: NodeDetails } } },
    async ({ caller, params }) =>
      viewNode(sources, (await findNode(sources.store, caller, params.name)).value),
  );
  app.post(
    "/v1/nodes/:name/forget",
    {
      config: { access: "operator" },
      schema: {
        summary: "Drop what is left behind from a node's ledger, and leave it on the node",
        params: NAME,
        body: ForgetBody,
        response: { 200: Forgotten },
      },
    },
    async ({ caller, params, body }) => forgetOnNode(sources, caller, params.name, body),
  );
  lockRoutes(app, sources);
}

function lockRoutes(app: App, sources: StatusSources): void {
  const config = { access: "operator" } as const;
  const { store } = sources;
  app.put(
    "/v1/nodes/:name/lock",
    { config, schema: { summary: "Keep all runs off a node", body: LockBody, ...ONE_NODE } },
    async ({ caller, params, body }) =>
      readStatus(sources, await lockNode(store, caller, params.name, body.reason)),
  );
  app.delete(
    "/v1/nodes/:name/lock",
    { config, schema: { summary: "Let a node have runs again", ...ONE_NODE } },
    async ({ caller, params }) => readStatus(sources, await unlockNode(store, caller, params.name)),
  );
  app.post(
    "/v1/nodes/:name/revoke",
    { config, schema: { summary: "End the enrolment of a node's agent, and keep the node", ...ONE_NODE } },
    async ({ caller, params }) => readStatus(sources, await revokeNode(store, caller, params.name)),
  );
}
