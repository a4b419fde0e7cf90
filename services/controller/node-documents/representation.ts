import { sha256 } from "../../../shared/protocol/hash.ts";
import type { JsonObject } from "../../../shared/protocol/json.ts";
import { type NodeRecords, type NodeView, wholeNode } from "../../../shared/protocol/nodes/node-document.ts";
import { HttpError } from "../http/errors.ts";

/** What one of a node's three routes answers. */
export interface Representation {
  readonly body: JsonObject;
  readonly etag: string;
}

/** The tag follows from the content, so every controller gives the same one, also after a restore. */
export function represent(records: NodeRecords, view: NodeView): Representation {
  const body = view === "whole" ? wholeNode(records) : records[view];
  return { body, etag: `"${sha256(JSON.stringify(body)).slice(0, 32)}"` };
}

export function requireMatch(ifMatch: string | undefined, records: NodeRecords, view: NodeView): void {
  if (ifMatch === undefined || ifMatch.trim() === "*") return;
  const { etag } = represent(records, view);
  if (ifMatch.split(",").some((given) => given.trim() === etag)) return;
  throw new HttpError(412, `The node '${records.configuration.name}' has changed since it was read.`);
}
