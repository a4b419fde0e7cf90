import { DiagnosticError, type RawDiagnostic } from "../../../shared/pipeline/diagnostics/error.ts";
import { locationOf } from "../../../shared/pipeline/diagnostics/span.ts";
import { decodeSource } from "../../../shared/pipeline/parser/decode.ts";
import { readData } from "../../../shared/pipeline/resolver/engines/yaml/reader.ts";
import { Budget } from "../../../shared/pipeline/resolver/values/budget.ts";
import { toJson } from "../../../shared/pipeline/resolver/values/json.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import type { Json } from "../../../shared/protocol/json.ts";
import { printWarning } from "../support/output.ts";

/** JSON or YAML, by the rules of a policy's own data files. An error in a confidential one quotes none of it. */
export function parseDataFile(path: string, bytes: Uint8Array, confidential: boolean): Json {
  try {
    const file = decodeSource(path, bytes);
    const { value, warnings } = readData(file);
    if (!confidential) for (const warning of warnings) printWarning(describe(warning, path));
    return toJson(value, { budget: new Budget(), span: { file, start: 0, end: 0 } });
  } catch (error) {
    if (!(error instanceof DiagnosticError)) throw error;
    const { code, span } = error;
    const message = "This is not a JSON or YAML map of strings in straight quotes.";
    throw new UserError(describe(confidential ? { code, span, message, details: {} } : error, path));
  }
}

function describe({ span, message, details }: RawDiagnostic, path: string): string {
  return `${span === undefined ? path : locationOf(span)}: ${message} ${details.suggestion ?? ""}`.trim();
}
