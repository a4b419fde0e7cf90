import { NothingChangedError } from "../../../host/files/errors.ts";
import { messageOf } from "../../../protocol/errors.ts";

/** A line that is wanted or unwanted, and the pattern of the lines that it replaces. */
export interface LineRule {
  readonly text: string | undefined;
  readonly matches: (line: string) => boolean;
}

interface Line {
  /** With its ending, and one character to a byte, so that any encoding survives an edit. */
  readonly raw: string;
  readonly kind: "text" | "other" | "unrelated";
}

const BOM = "\u00ef\u00bb\u00bf";

export async function lineRule(text: string | undefined, pattern: string | undefined): Promise<LineRule> {
  const line = text?.replace(/\r?\n$/, "");
  if (line?.includes("\n")) throw new NothingChangedError("the text of a line cannot hold a line break");
  if (pattern === undefined) return { text: line, matches: () => false };
  const { RE2JS } = await import("re2js");
  try {
    const compiled = RE2JS.compile(pattern);
    return { text: line, matches: (candidate) => compiled.matcher(candidate).find() };
  } catch (error) {
    throw new NothingChangedError(`match is no valid pattern: ${messageOf(error)}`);
  }
}

/** Whether the text is there, and how many other lines match. */
export function countLines(
  content: Buffer | undefined,
  rule: LineRule,
): { present: boolean; others: number } {
  const { lines } = classify(content, rule);
  return {
    present: lines.some(({ kind }) => kind === "text"),
    others: lines.filter(({ kind }) => kind === "other").length,
  };
}

/** The text takes the place of the first match, or else goes at the end. Further matches are dropped. */
export function withLine(content: Buffer | undefined, rule: LineRule): Buffer {
  const { bom, lines } = classify(content, rule);
  const ending = lines[0]?.raw.endsWith("\r\n") ? "\r\n" : "\n";
  const kept = lines.map(({ raw, kind }) => (kind === "other" ? "" : raw));
  if (!lines.some(({ kind }) => kind === "text")) {
    const added = Buffer.from(rule.text ?? "").toString("latin1") + ending;
    const first = lines.findIndex(({ kind }) => kind === "other");
    if (first >= 0) kept[first] = added;
    else kept.push((kept.at(-1)?.endsWith("\n") ?? true) ? added : ending + added);
  }
  return Buffer.from(bom + kept.join(""), "latin1");
}

export function withoutLine(content: Buffer, rule: LineRule): Buffer {
  const { bom, lines } = classify(content, rule);
  return Buffer.from(
    bom + lines.map(({ raw, kind }) => (kind === "unrelated" ? raw : "")).join(""),
    "latin1",
  );
}

function classify(content: Buffer | undefined, rule: LineRule): { bom: string; lines: Line[] } {
  const whole = content?.toString("latin1") ?? "";
  if (/^(?:\u00ff\u00fe|\u00fe\u00ff)/.test(whole))
    throw new NothingChangedError("the file is UTF-16, which line cannot edit");
  const bom = whole.startsWith(BOM) ? BOM : "";
  const lines = (whole.slice(bom.length).match(/[^\n]*\n|[^\n]+/g) ?? []).map((raw): Line => {
    const line = Buffer.from(raw.replace(/\r?\n$/, ""), "latin1").toString();
    if (line === rule.text) return { raw, kind: "text" };
    return { raw, kind: rule.matches(line) ? "other" : "unrelated" };
  });
  return { bom, lines };
}
