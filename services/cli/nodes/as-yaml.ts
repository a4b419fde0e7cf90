import { stringify } from "yaml";
import type { JsonObject } from "../../../shared/protocol/json.ts";
import { plain } from "../support/output.ts";

/** In a module of its own, so that only `mosa node show` loads the YAML library. */
export function asYaml(document: JsonObject): string {
  return plain(stringify(document, { lineWidth: 0 }).trimEnd());
}
