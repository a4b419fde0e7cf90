import { DiagnosticError } from "../../diagnostics/error.ts";
import type { SourceFile } from "../../diagnostics/span.ts";
import { constantText, type Expression } from "../../parser/ast.ts";

const JINJA_EXTENSION = ".j2";
const HOW_TO_SWITCH =
  "This .j2 file is read as Liquid. To have it read as Jinja, add a mosa.yaml to the policy's root.";

export function isNamedAsJinja(path: string): boolean {
  return path.endsWith(JINJA_EXTENSION);
}

/** The languages that the template at a path may be in, as far as the way it is written tells. */
export function languagesFor(path: Expression | undefined): ("liquid" | "jinja")[] {
  const ending = path?.kind === "interpolation" ? constantText(path.parts.at(-1)) : constantText(path);
  if (ending === undefined || (ending !== JINJA_EXTENSION && JINJA_EXTENSION.endsWith(ending)))
    return ["liquid", "jinja"];
  return [isNamedAsJinja(ending) ? "jinja" : "liquid"];
}

/** Adds to Liquid's error in a `.j2` file how to switch to Jinja. */
export function advisingJinja<T>(file: SourceFile, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof DiagnosticError) || error.code !== "template" || !isNamedAsJinja(file.path))
      throw error;
    const suggestion = [HOW_TO_SWITCH, error.details.suggestion].filter(Boolean).join(" Or else: ");
    throw new DiagnosticError(error.code, error.message, error.span, { ...error.details, suggestion });
  }
}
