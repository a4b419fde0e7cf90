import { splitModulePath } from "../../../protocol/policy/module-files.ts";
import { DiagnosticError } from "../../diagnostics/error.ts";
import { quoted } from "../../diagnostics/wording.ts";
import type { DataEntry } from "./entry.ts";

/** The errors for the top-level keys that two modules set in these files. No module ranks above another. */
export function clashingKeys(roots: readonly DataEntry[]): DiagnosticError[] {
  const setters = new Map<string, { module: string; entry: DataEntry }>();
  const errors: DiagnosticError[] = [];
  for (const { span, entries = [] } of roots) {
    const module = splitModulePath(span.file.path)?.module;
    if (module === undefined) continue;
    for (const [key, entry] of entries) {
      const first = setters.get(key);
      if (first === undefined) setters.set(key, { module, entry });
      else if (first.module !== module) {
        const message = `The modules ${first.module} and ${module} both set ${quoted(key)} in their data.`;
        const notes = [{ message: "first set here", span: first.entry.span }];
        errors.push(new DiagnosticError("duplicate-key", message, entry.span, { notes }));
      }
    }
  }
  return errors;
}
