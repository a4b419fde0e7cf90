import { NothingChangedError } from "../../../host/files/errors.ts";
import { messageOf } from "../../../protocol/errors.ts";

/** A line as it is declared. Its patterns are RE2's. */
export interface LineSpec {
  readonly text: string | undefined;
  readonly match: string | undefined;
  readonly above: string | undefined;
}

/** A line that is wanted or unwanted, the lines that it replaces, and the line at which its part of the file ends. */
export interface LineRule {
  readonly text: string | undefined;
  readonly matches: (line: string) => boolean;
  readonly endsPart: (line: string) => boolean;
}

interface Line {
  /** With its ending, and one character to a byte, so that any encoding survives an edit. */
  readonly raw: string;
  readonly kind: "text" | "other" | "unrelated";
}

/** A file, of which only `lines` concern the rule. */
interface SplitFile {
  readonly bom: string;
  readonly lines: readonly Line[];
  readonly rest: string;
}

const BOM = "\u00ef\u00bb\u00bf";

export async function lineRule({ text, match, above }: LineSpec): Promise<LineRule> {
  const line = text?.replace(/\r?\n?$/, "");
  if (line?.includes("\n")) throw new NothingChangedError("the text of a line cannot hold a line break");
  return { text: line, matches: await matcher("match", match), endsPart: await matcher("above", above) };
}

async function matcher(argument: string, pattern: string | undefined): Promise<(line: string) => boolean> {
  if (pattern === undefined) return () => false;
  const { RE2JS } = await import("re2js");
  try {
    const compiled = RE2JS.compile(pattern);
    return (line) => compiled.matcher(line).find();
  } catch (error) {
    throw new NothingChangedError(`${argument} is no valid pattern: ${messageOf(error)}`);
  }
}

/** Whether the text is there, and how many other lines match. */
export function countLines(
  content: Buffer | undefined,
  rule: LineRule,
): { present: boolean; others: number } {
  const { lines } = split(content, rule);
  return {
    present: lines.some(({ kind }) => kind === "text"),
    others: lines.filter(({ kind }) => kind === "other").length,
  };
}

/**
 * The text takes the place of the first match, or else goes at the end. Further matches are dropped. The same text
 * stands in for it only if no unrelated line lies between, since that may begin another section.
 */
export function withLine(content: Buffer | undefined, rule: LineRule): Buffer {
  const file = split(content, rule);
  const { lines, rest } = file;
  const ending = /\r?\n/.exec(lines[0]?.raw ?? rest)?.[0] ?? "\n";
  const added = Buffer.from(rule.text ?? "").toString("latin1") + ending;
  const kept = lines.map(({ raw, kind }) => (kind === "other" ? "" : raw));
  const first = lines.findIndex(({ kind }) => kind !== "unrelated");
  if (first < 0) kept.push((kept.at(-1)?.endsWith("\n") ?? true) ? added : ending + added);
  else if (lines.slice(first).find(({ kind }) => kind !== "other")?.kind !== "text") kept[first] = added;
  return joined(file, kept);
}

export function withoutLine(content: Buffer, rule: LineRule): Buffer {
  const file = split(content, rule);
  return joined(
    file,
    file.lines.map(({ raw, kind }) => (kind === "unrelated" ? raw : "")),
  );
}

export function joined({ bom, rest }: SplitFile, lines: readonly string[]): Buffer {
  return Buffer.from(bom + lines.join("") + rest, "latin1");
}

export function split(content: Buffer | undefined, rule: LineRule): SplitFile {
  const whole = content?.toString("latin1") ?? "";
  if (/^(?:\u00ff\u00fe|\u00fe\u00ff)/.test(whole))
    throw new NothingChangedError("the file is UTF-16, which line cannot edit");
  const bom = whole.startsWith(BOM) ? BOM : "";
  const all = whole.slice(bom.length).match(/[^\n]*\n|[^\n]+/g) ?? [];
  const lines: Line[] = [];
  for (const raw of all) {
    const line = Buffer.from(raw.replace(/\r?\n$/, ""), "latin1").toString();
    if (line === rule.text) lines.push({ raw, kind: "text" });
    else if (rule.endsPart(line)) break;
    else lines.push({ raw, kind: rule.matches(line) ? "other" : "unrelated" });
  }
  return { bom, lines, rest: all.slice(lines.length).join("") };
}
