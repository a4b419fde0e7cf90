import { stringify } from "yaml";
import type { JsonObject } from "../../../shared/protocol/json.ts";
import { plain } from "../support/output.ts";

/** A node for people to read. A module of its own, so that only `show` loads the library. */
export function outline(document: JsonObject): string {
  return plain(stringify(document, { lineWidth: 0 }).trimEnd());
}
