import { outcomeOf } from "../../pipeline/diagnostics/error.ts";
import type { SourceFile } from "../../pipeline/diagnostics/span.ts";
import { decodeSource } from "../../pipeline/parser/decode.ts";
import { UserError } from "../../protocol/errors.ts";
import { isJsonObject, type Json, type JsonObject } from "../../protocol/json.ts";

const MAX_DEPTH = 16;

/** Reads a map of facts by the rules of `data()`. */
export async function parseFacts(name: string, bytes: Uint8Array): Promise<JsonObject> {
  const file = decodeSource(name, bytes);
  // A program with nothing to report prints nothing.
  if (file.text.trim() === "") return {};
  const value = readPlainJson(file.text) ?? (await readData(file)) ?? {};
  if (!isJsonObject(value)) throw new UserError('expected a map, such as {"rack": "b4"}.');
  if (isTooDeep(value, MAX_DEPTH)) throw new UserError(`they nest more than ${MAX_DEPTH} deep.`);
  return value;
}

/** The usual case needs no YAML parser, which is slow to load. Undefined for any text that does need it. */
function readPlainJson(text: string): Json | undefined {
  const mayBeInexact = /[:[,]\s*-?(?:\d{16}|[\d.]+[eE])/.test(text);
  try {
    return mayBeInexact ? undefined : (JSON.parse(text) as Json);
  } catch {
    return undefined;
  }
}

async function readData(file: SourceFile): Promise<Json> {
  const [{ Yaml }, { toJson }, { Budget }] = await Promise.all([
    import("../../pipeline/resolver/engines/yaml.ts"),
    import("../../pipeline/resolver/values/json.ts"),
    import("../../pipeline/resolver/values/budget.ts"),
  ]);
  const meter = { budget: new Budget(), span: { file, start: 0, end: 0 } };
  const outcome = outcomeOf(() => toJson(new Yaml().read(file), meter));
  if (outcome.ok) return outcome.value;
  const problems = outcome.diagnostics.map(
    ({ place, message, suggestion = "" }) => `line ${place?.line}: ${message} ${suggestion}`,
  );
  throw new UserError(problems.join("\n").trim());
}

function isTooDeep(value: Json, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((member: Json) => isTooDeep(member, levels - 1));
}
