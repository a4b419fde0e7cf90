import { diagnosticOf, outcomeOf } from "../../pipeline/diagnostics/error.ts";
import type { SourceFile } from "../../pipeline/diagnostics/span.ts";
import { decodeSource } from "../../pipeline/parser/decode.ts";
import type { Diagnostic } from "../../protocol/diagnostic.ts";
import { UserError } from "../../protocol/errors.ts";
import { isJsonObject, type Json, type JsonObject } from "../../protocol/json.ts";

const MAX_DEPTH = 16;

export interface ParsedFacts {
  readonly facts: JsonObject;
  readonly warnings: readonly string[];
}

/** Reads a map of facts by the rules of `data()`. */
export async function parseFacts(name: string, bytes: Uint8Array): Promise<ParsedFacts> {
  const file = decodeSource(name, bytes);
  // A program with nothing to report prints nothing.
  if (file.text.trim() === "") return { facts: {}, warnings: [] };
  const plain = readPlainJson(file);
  const { data, warnings } = plain === undefined ? await readYaml(file) : { data: plain, warnings: [] };
  const value = data ?? {};
  if (!isJsonObject(value)) throw new UserError('expected a map, such as {"rack": "b4"}.');
  if (isTooDeep(value, MAX_DEPTH)) throw new UserError(`they nest more than ${MAX_DEPTH} deep.`);
  return { facts: value, warnings };
}

/** The usual case needs no YAML parser, which is slow to load. Undefined for any text that does need it. */
function readPlainJson({ path, text }: SourceFile): Json | undefined {
  // In a file, 1.10 is likely a version. In a program's JSON it is likely a measurement.
  if (/\.(?:json|ya?ml)$/i.test(path) && /[:[,]\s*-?\d+\.\d*0\b/.test(text)) return undefined;
  const mayBeInexact = /[:[,]\s*-?(?:\d{16}|[\d.]+[eE])/.test(text);
  try {
    return mayBeInexact ? undefined : (JSON.parse(text) as Json);
  } catch {
    return undefined;
  }
}

async function readYaml(file: SourceFile): Promise<{ data: Json; warnings: string[] }> {
  const [{ readData }, { toJson }, { Budget }] = await Promise.all([
    import("../../pipeline/resolver/engines/yaml/reader.ts"),
    import("../../pipeline/resolver/values/json.ts"),
    import("../../pipeline/resolver/values/budget.ts"),
  ]);
  const meter = { budget: new Budget(), span: { file, start: 0, end: 0 } };
  const outcome = outcomeOf(() => {
    const { value, warnings } = readData(file);
    return { data: toJson(value, meter), warnings: warnings.map((raw) => describe(diagnosticOf(raw))) };
  });
  if (outcome.ok) return outcome.value;
  throw new UserError(outcome.diagnostics.map(describe).join("\n"));
}

function describe({ place, message, suggestion = "" }: Diagnostic): string {
  return `line ${place?.line}: ${message} ${suggestion}`.trim();
}

function isTooDeep(value: Json, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((member: Json) => isTooDeep(member, levels - 1));
}
