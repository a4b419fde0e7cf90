import type { NodeStatus } from "../../../shared/protocol/api/nodes.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import type { JsonObject } from "../../../shared/protocol/json.ts";
import { nodePath, type NodeView } from "../../../shared/protocol/nodes/node-document.ts";
import { parseNodeJson } from "../../../shared/protocol/nodes/node-json.ts";
import { callServer, RefusedError } from "../../../shared/support/http-client.ts";
import { Client } from "../fleet/client.ts";

/** How many nodes a command works on at a time. */
export const NODE_CONCURRENCY = 16;

/** A node's document as it was read. Writing needs one, so that no write goes without its `If-Match`. */
export interface Fetched<T extends JsonObject = JsonObject> {
  readonly path: string;
  readonly document: T;
  readonly etag: string;
}

export class NodeClient extends Client {
  async fetch<T extends JsonObject = JsonObject>(name: string, view: NodeView): Promise<Fetched<T>> {
    const path = nodePath(name, view);
    const response = await callServer(this.endpoint, { method: "GET", path });
    // A proxy that compresses the response marks its ETag as weak.
    const etag = (response.headers.etag ?? "").replace(/^W\//, "");
    return { path, document: parseNodeJson(response.body) as T, etag };
  }

  async fetchIfExists(name: string, view: NodeView): Promise<Fetched | undefined> {
    try {
      return await this.fetch(name, view);
    } catch (error) {
      if (isRefusal(error, 404)) return undefined;
      throw error;
    }
  }

  replace<T extends JsonObject>({ path, etag }: Fetched<T>, body: JsonObject): Promise<T> {
    return this.send({ method: "PUT", path, body, headers: { "if-match": etag } });
  }

  remove({ path, etag }: Fetched): Promise<JsonObject> {
    return this.send({ method: "DELETE", path, headers: { "if-match": etag } });
  }

  /** Matching no node is an error. */
  async select(select: string): Promise<NodeStatus[]> {
    if (select.trim() === "") throw new UserError("The selector is empty; name=* selects all nodes.");
    const nodes = await this.list<NodeStatus>("/v1/nodes", { select });
    if (nodes.length === 0) throw new UserError(`The selector '${select}' matches no node.`);
    return nodes;
  }
}

export function isRefusal(error: unknown, status: number): boolean {
  return error instanceof RefusedError && error.status === status;
}
