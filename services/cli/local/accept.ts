import type { Diagnostic, Outcome } from "../../../shared/protocol/diagnostic.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import { counted } from "../../../shared/protocol/wording.ts";
import { renderDiagnostics } from "../language/diagnostics.ts";
import { painterFor, printProgress } from "../support/output.ts";

/** Prints an outcome's diagnostics and gives its value. With errors it ends the command. */
export function accept<T>(outcome: Outcome<T>): T {
  const { diagnostics } = outcome;
  printDiagnostics(diagnostics);
  if (outcome.ok) return outcome.value;
  throw new UserError(
    `The policy has ${counted(diagnostics.filter(({ severity }) => severity === "error").length, "error")}.`,
  );
}

export function printDiagnostics(diagnostics: readonly Diagnostic[]): void {
  if (diagnostics.length > 0)
    printProgress(`${renderDiagnostics(diagnostics, painterFor(process.stderr))}\n`);
}
