import { quoted } from "../../../diagnostics/wording.ts";

/** Matches each token of JSON in turn, and captures anything else. */
const TOKEN =
  /"[^"\n]*"|-?\d[\d.eE+-]*|true|false|null|,(?![ \t\n]*[\]}])|[ \t\n:[\]{}]+|(\/[/*]|[\w-]+|[^])/g;

const REASONS: ReadonlyMap<string, string> = new Map([
  ["//", "JSON has no comments"],
  ["/*", "JSON has no comments"],
  ["#", "JSON has no comments"],
  [",", "JSON allows no comma before a closing bracket"],
  ["'", "JSON's strings take double quotes"],
  ['"', "a string is not closed on its line"],
]);

/** The first thing in a text that JSON never allows. The parsers give it no place, or a reason that is about YAML. */
export function jsonFault(text: string): { reason: string; start: number } | undefined {
  // A pattern that knew escapes would run out of stack in a long string.
  const withoutEscapedQuotes = text.replace(/\\["\\]/g, "\\\\");
  for (const { 1: stray, index: start } of withoutEscapedQuotes.matchAll(TOKEN))
    if (stray !== undefined) return { reason: REASONS.get(stray) ?? `${quoted(stray)} is not JSON`, start };
  return undefined;
}
