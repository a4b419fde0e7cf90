import type { FastifyReply, FastifyRequest, HTTPMethods } from "fastify";
import { NODE_DOCUMENTS, NodeCreated, NodeUrls } from "../../../shared/protocol/api/nodes.ts";
import type { JsonObject } from "../../../shared/protocol/json.ts";
import { type Configuration, DEFAULT_ENVIRONMENT } from "../../../shared/protocol/nodes/configuration.ts";
import {
  nodePath,
  type NodeRecords,
  type NodeView,
  readNodeDocument,
} from "../../../shared/protocol/nodes/node-document.ts";
import { parseNodeJson } from "../../../shared/protocol/nodes/node-json.ts";
import type { Inventory } from "../../../shared/store/inventory.ts";
import { ENVIRONMENTS } from "../../../shared/store/records/nodes.ts";
import { requireReach } from "../access/caller.ts";
import { addChefRoutes, baseUrlOf, type ChefSettings, rawBodyOf } from "../chef/dialect.ts";
import { requireOwnNode } from "../chef/own-saves.ts";
import type { App } from "../http/app.ts";
import { HttpError } from "../http/errors.ts";
import type { NodeWriter } from "../nodes/records.ts";
import { visibleNodes } from "../nodes/selection.ts";
import { createNode, deleteNode, type NodeRequest, readNode, replaceNode } from "./documents.ts";
import type { RemovalStores } from "./removal.ts";
import { represent } from "./representation.ts";

const READ = { access: "viewer" } as const;
const WRITE = { access: "operator" } as const;

const SUBJECTS: Readonly<Record<NodeView, string>> = {
  configuration: "what operators want of a node",
  runtime: "what the last run found on a node",
  whole: "a whole node, as a Chef server has it",
};

interface Dependencies extends NodeWriter, RemovalStores, ChefSettings {
  readonly inventory: Inventory;
}

/** The node routes of a Chef server, and beside them one each for a node's configuration and its runtime record. */
export function nodeDocumentRoutes(app: App, deps: Dependencies): void {
  addChefRoutes(app, deps.store, deps, (scope) => documentRoutes(scope, deps));
}

function documentRoutes(app: App, deps: Dependencies): void {
  collectionRoutes(app, deps);
  environmentRoute(app, deps);
  for (const view of ["configuration", "runtime", "whole"] as const) viewRoutes(app, deps, view);
  app.delete(
    "/nodes/:name",
    { config: WRITE, schema: { summary: "Delete a node", response: { 200: NODE_DOCUMENTS.whole } } },
    async (request) => represent(await deleteNode(deps, nodeRequest(request, "whole")), "whole").body,
  );
  refuseMethods(app, "/nodes", ["PUT", "PATCH", "DELETE"], "GET, POST");
  refuseMethods(app, "/nodes/:name", ["PATCH"], "GET, HEAD, PUT, POST, DELETE");
  refuseMethods(app, "/nodes/:name/configuration", ["PATCH", "DELETE"], "GET, PUT, POST");
  refuseMethods(app, "/nodes/:name/runtime", ["PATCH", "DELETE"], "GET, PUT, POST");
  refuseMethods(app, "/environments/:environment/nodes", ["POST", "PUT", "PATCH", "DELETE"], "GET");
}

function viewRoutes(app: App, deps: Dependencies, view: NodeView): void {
  const url = view === "whole" ? "/nodes/:name" : `/nodes/:name/${view}`;
  const body = NODE_DOCUMENTS[view];
  const answer = (reply: FastifyReply, records: NodeRecords): JsonObject => {
    const representation = represent(records, view);
    reply.header("etag", representation.etag);
    return representation.body;
  };
  app.get(
    url,
    {
      config: { ...READ, ownNode: true },
      schema: { summary: `Read ${SUBJECTS[view]}`, response: { 200: body } },
    },
    async (request, reply) =>
      answer(reply, await readNode(deps.store, nodeRequest(request, view), request.method === "GET")),
  );
  app.put(
    url,
    {
      config: { ...WRITE, ownNode: true },
      schema: { summary: `Replace ${SUBJECTS[view]}`, body, response: { 200: body } },
    },
    async (request, reply) => {
      const asked = nodeRequest(request, view);
      return answer(reply, await replaceNode(deps, asked, documentOf(request, view, asked.name)));
    },
  );
  app.post(
    url,
    {
      config: { ...WRITE, ownNode: true },
      schema: { summary: `Create a node from ${SUBJECTS[view]}`, body, response: { 201: NodeCreated } },
    },
    (request, reply) =>
      create(deps, request, reply, view, documentOf(request, view, nodeRequest(request, view).name)),
  );
}

function collectionRoutes(app: App, deps: Dependencies): void {
  app.get(
    "/nodes",
    { config: READ, schema: { summary: "The URL of each node", response: { 200: NodeUrls } } },
    async (request) => urlsOf(request, await visibleNodes(deps.inventory, request.caller)),
  );
  app.post(
    "/nodes",
    {
      config: { ...WRITE, ownNode: true },
      schema: { summary: "Create a node", body: NODE_DOCUMENTS.whole, response: { 201: NodeCreated } },
    },
    (request, reply) => create(deps, request, reply, "whole", documentOf(request, "whole")),
  );
}

function environmentRoute(app: App, deps: Dependencies): void {
  app.get<{ Params: { environment: string } }>(
    "/environments/:environment/nodes",
    {
      config: READ,
      schema: { summary: "The URL of each node in an environment", response: { 200: NodeUrls } },
    },
    async (request) => {
      const { environment } = request.params;
      requireReach(request.caller, environment);
      const nodes = (await visibleNodes(deps.inventory, request.caller)).filter(
        (node) => node.chef_environment === environment,
      );
      if (
        nodes.length === 0 &&
        environment !== DEFAULT_ENVIRONMENT &&
        !(await deps.store.get(ENVIRONMENTS, environment))
      ) {
        throw new HttpError(404, `Cannot load environment '${environment}'`);
      }
      return urlsOf(request, nodes);
    },
  );
}

async function create(
  deps: Dependencies,
  request: FastifyRequest,
  reply: FastifyReply,
  view: NodeView,
  given: NodeRecords,
): Promise<{ uri: string }> {
  const { caller } = request;
  const { name } = given.configuration;
  requireOwnNode(caller, name);
  await createNode(deps, { caller, name, view }, given);
  const uri = baseUrlOf(request) + nodePath(name, view);
  reply.code(201).header("location", uri).header("etag", represent(given, view).etag);
  return { uri };
}

function nodeRequest({ caller, params, headers }: FastifyRequest, view: NodeView): NodeRequest {
  const { name } = params as { name: string };
  requireOwnNode(caller, name);
  return { caller, name, view, ifMatch: headers["if-match"] };
}

function documentOf(request: FastifyRequest, view: NodeView, name?: string): NodeRecords {
  return readNodeDocument(parseNodeJson(rawBodyOf(request)), view, name);
}

function urlsOf(request: FastifyRequest, nodes: readonly Configuration[]): Record<string, string> {
  const base = baseUrlOf(request);
  return Object.fromEntries(nodes.map(({ name }) => [name, base + nodePath(name, "whole")]));
}

function refuseMethods(app: App, url: string, method: HTTPMethods[], allowed: string): void {
  app.route({
    url,
    method,
    config: READ,
    schema: { hide: true },
    handler: (request, reply) => {
      reply.header("allow", allowed);
      throw new HttpError(405, `${request.method} is not allowed here; use ${allowed}.`);
    },
  });
}
