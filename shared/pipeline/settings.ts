import type { Policy } from "../protocol/policy/policy.ts";
import { DiagnosticError } from "./diagnostics/error.ts";
import type { DiagnosticList } from "./diagnostics/list.ts";
import type { SourceFile, Span } from "./diagnostics/span.ts";
import { didYouMean, listed, quoted } from "./diagnostics/wording.ts";
import { editionOf } from "./edition.ts";
import { decodeSource } from "./parser/decode.ts";
import { isMap, type Value, type ValueMap } from "./resolver/values/value.ts";

export const SETTINGS_FILE = "mosa.yaml";

/** What a policy's `mosa.yaml` says. */
export interface PolicySettings {
  /** Whose things these are, in a node's ledger. */
  readonly name: string | undefined;
  readonly prune: boolean;
}

const NO_SETTINGS: PolicySettings = { name: undefined, prune: false };

const KEYS: readonly string[] = ["name", "prune"] satisfies (keyof PolicySettings)[];
const NAME = /^[A-Za-z0-9][\w.-]{0,63}$/;
const BLANK_LINE = /^ *(#.*)?$/;
const PLAIN_LINE = /^(\w+): +(?!True|TRUE|False|FALSE|[Nn]ull|NULL)([A-Za-z][\w.-]*) *(?: #.*)?$/;

/** In a revision from before there were settings, the file is like any other. */
export async function settingsOf(
  { files, library }: Policy,
  diagnostics: DiagnosticList,
): Promise<PolicySettings> {
  const bytes = editionOf(library).pruning ? files.get(SETTINGS_FILE) : undefined;
  const file = bytes && diagnostics.attempt(() => decodeSource(SETTINGS_FILE, bytes));
  if (file === undefined) return NO_SETTINGS;
  const entries = plainEntries(file.text) ?? (await parsedEntries(file, diagnostics));
  return entries ? checked(entries, file, diagnostics) : NO_SETTINGS;
}

/** Reads a file that has only lines such as `prune: true`. Importing the parser would take a third of a short run. */
function plainEntries(text: string): ValueMap | undefined {
  const entries = new Map<string, Value>();
  for (const line of text.split(/\r?\n/).filter((each) => !BLANK_LINE.test(each))) {
    const [, key, word] = PLAIN_LINE.exec(line) ?? [];
    if (key === undefined || word === undefined || entries.has(key)) return undefined;
    entries.set(key, word === "true" || (word !== "false" && word));
  }
  return entries;
}

async function parsedEntries(file: SourceFile, diagnostics: DiagnosticList): Promise<ValueMap | undefined> {
  const { readData } = await import("./resolver/engines/yaml/reader.ts");
  return diagnostics.attempt(() => {
    const value = readData(file).value ?? new Map();
    if (isMap(value)) return value;
    throw invalid(`${SETTINGS_FILE} must be a map, such as 'name: site'.`, { file, start: 0, end: 1 });
  });
}

function checked(entries: ValueMap, file: SourceFile, diagnostics: DiagnosticList): PolicySettings {
  const refuse = (key: string, message: string, suggestion?: string): void =>
    diagnostics.error(invalid(message, spanOfKey(file, key), suggestion));
  for (const key of entries.keys()) {
    if (KEYS.includes(key)) continue;
    const suggestion = didYouMean(key, KEYS, String) ?? `It takes ${listed(KEYS, "and")}.`;
    refuse(key, `${SETTINGS_FILE} has no key ${quoted(key)}.`, suggestion);
  }
  const [name, prune = false] = [entries.get("name"), entries.get("prune")];
  if (name !== undefined && (typeof name !== "string" || !NAME.test(name)))
    refuse("name", "name is a string of up to 64 letters, digits, '_', '.' and '-', such as site.");
  if (typeof prune !== "boolean") refuse("prune", "prune is true or false.");
  if (prune === true && name === undefined) {
    const suggestion = "Add a line such as 'name: site'. No other policy on a node may have that name.";
    refuse("prune", "A policy that prunes needs a name.", suggestion);
  }
  return { name: typeof name === "string" ? name : undefined, prune: prune === true };
}

/** Where the key is written: at the start of a line if it is there, or else first outside a comment. */
function spanOfKey(file: SourceFile, key: string): Span {
  const code = file.text.replace(/(?<=^|\s)#.*/g, (comment) => " ".repeat(comment.length));
  const atLineStart = `\n${code}`.indexOf(`\n${key}:`);
  const start = atLineStart >= 0 ? atLineStart : Math.max(0, code.indexOf(key));
  return { file, start, end: start + key.length };
}

function invalid(message: string, span: Span, suggestion?: string): DiagnosticError {
  return new DiagnosticError("invalid-setting", message, span, { suggestion });
}
