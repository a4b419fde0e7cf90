import { sectionOf, tableIn } from "./markdown.ts";
import { PAGES } from "./pages.ts";

export interface FunctionEntry {
  /** Such as `join(array, separator?)`. */
  readonly signature: string;
  /** In Markdown. */
  readonly text: string;
}

/** What the manual says of each built-in function, by name. */
export function functionEntries(): ReadonlyMap<string, FunctionEntry> {
  return new Map(
    tableIn(sectionOf(PAGES.language, "## Functions") ?? "", "Function").flatMap(({ names, text }) => {
      const shared = names.length > 1 ? `\`${names.join("`, `")}\`: ` : "";
      return names.map((signature) => [signature.replace(/\(.*/, ""), { signature, text: shared + text }]);
    }),
  );
}
