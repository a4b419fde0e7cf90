import Type from "typebox";
import { NodeName, PageOf } from "../../../shared/protocol/api/common.ts";
import { NodesQuery, NodeStatus } from "../../../shared/protocol/api/nodes.ts";
import { CONFIGURATIONS } from "../../../shared/store/nodes.ts";
import { selectNodes } from "../../../shared/store/selection.ts";
import { demandReach, reaches } from "../access/caller.ts";
import type { Context } from "../context.ts";
import type { App } from "../http/app-type.ts";
import { HttpError } from "../http/errors.ts";
import { listStatuses, readStatus } from "./status.ts";

export function nodeRoutes(app: App, context: Context): void {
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
    async ({ caller, query }) => {
      const all = await selectNodes(context.store, []);
      return listStatuses(
        context,
        all.filter((node) => reaches(caller, node.chef_environment)),
        query,
      );
    },
  );
  app.get(
    "/v1/nodes/:name",
    {
      config,
      schema: {
        summary: "How a node is doing",
        params: Type.Object({ name: NodeName }),
        response: { 200: NodeStatus },
      },
    },
    async ({ caller, params: { name } }) => {
      const configuration = await context.store.get(CONFIGURATIONS, name);
      if (configuration === undefined) throw new HttpError(404, `node '${name}' not found`);
      demandReach(caller, configuration.chef_environment);
      return readStatus(context, configuration);
    },
  );
}
