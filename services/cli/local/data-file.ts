import { DiagnosticError } from "../../../shared/pipeline/diagnostics/error.ts";
import { locationOf } from "../../../shared/pipeline/diagnostics/span.ts";
import { decodeSource } from "../../../shared/pipeline/parser/decode.ts";
import { Yaml } from "../../../shared/pipeline/resolver/engines/yaml.ts";
import { Budget } from "../../../shared/pipeline/resolver/values/budget.ts";
import { toJson } from "../../../shared/pipeline/resolver/values/json.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import type { Json } from "../../../shared/protocol/json.ts";

/** JSON or YAML, by the rules of a policy's own data files. An error in a confidential one quotes none of it. */
export function parseDataFile(path: string, bytes: Uint8Array, confidential: boolean): Json {
  try {
    const file = decodeSource(path, bytes);
    return toJson(new Yaml().read(file), { budget: new Budget(), span: { file, start: 0, end: 0 } });
  } catch (error) {
    if (!(error instanceof DiagnosticError)) throw error;
    const place = error.span === undefined ? path : locationOf(error.span);
    const cause = confidential
      ? "This is not a JSON or YAML map of strings in straight quotes."
      : `${error.message} ${error.details.suggestion ?? ""}`;
    throw new UserError(`${place}: ${cause.trim()}`);
  }
}
