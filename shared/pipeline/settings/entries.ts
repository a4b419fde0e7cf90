import { DiagnosticError } from "../diagnostics/error.ts";
import type { DiagnosticList } from "../diagnostics/list.ts";
import type { SourceFile } from "../diagnostics/span.ts";
import type { DataEntry } from "../resolver/data/entry.ts";

type Entries = ReadonlyMap<string, DataEntry>;

const BLANK_LINE = /^ *(#.*)?$/;
const PLAIN_LINE = /^(\w+): +(?!True|TRUE|False|FALSE|[Nn]ull|NULL)([A-Za-z][\w.-]*) *(?: #.*)?$/;

/** The keys of a settings file. There are none if it cannot be read. */
export async function readEntries(file: SourceFile, diagnostics: DiagnosticList): Promise<Entries> {
  return plainEntries(file) ?? (await parsedEntries(file, diagnostics)) ?? new Map();
}

export function invalidSetting(
  message: string,
  { span }: Pick<DataEntry, "span">,
  suggestion?: string,
): DiagnosticError {
  return new DiagnosticError("invalid-setting", message, span, { suggestion });
}

/** Reads a file that has only lines such as `prune: true`. Importing the parser would take a third of a short run. */
function plainEntries(file: SourceFile): Entries | undefined {
  const entries = new Map<string, DataEntry>();
  for (const { 0: line, index: start } of file.text.matchAll(/[^\n]+/g)) {
    if (BLANK_LINE.test(line)) continue;
    const [, key, word] = PLAIN_LINE.exec(line) ?? [];
    if (key === undefined || word === undefined || entries.has(key)) return undefined;
    const value = word === "true" || (word !== "false" && word);
    entries.set(key, { value, span: { file, start, end: start + key.length } });
  }
  return entries;
}

async function parsedEntries(file: SourceFile, diagnostics: DiagnosticList): Promise<Entries | undefined> {
  const { readData } = await import("../resolver/engines/yaml/reader.ts");
  return diagnostics.attempt(() => {
    refuseBracesInBrackets(file);
    refuseBareWildcard(file);
    const { root } = readData(file);
    if (root.entries || root.value === null) return root.entries;
    throw invalidSetting(`${file.path} must be a map, such as 'name: site'.`, root);
  });
}

/** The parser would only say that an alias has no anchor. */
function refuseBareWildcard(file: SourceFile): void {
  const found = /^(?: *- +|ignore: *\[(?:[^\]#'"]*,)? *)\*[*./]/m.exec(file.text);
  if (found === null) return;
  const end = found.index + found[0].length - 1;
  const span = { file, start: end - 1, end };
  throw invalidSetting(
    "YAML takes this * for an alias.",
    { span },
    "Put the pattern in quotes, as in '*.md'.",
  );
}

/** The parser would only say that a comma is missing. */
function refuseBracesInBrackets(file: SourceFile): void {
  const found = /^data: *\[[^\]'"#]*\$\{/m.exec(file.text);
  if (found === null) return;
  const span = { file, start: found.index + found[0].length - 2, end: found.index + found[0].length };
  const suggestion = "Put the path in quotes, or each on a line of its own after '- '.";
  throw invalidSetting(
    "Between [ and ], YAML takes this brace for the start of a map.",
    { span },
    suggestion,
  );
}
