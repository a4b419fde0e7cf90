import type { Diagnostic } from "../../protocol/diagnostic.ts";
import type { LedgerSummary } from "../../protocol/ledger.ts";

export function ledgerWarnings(ledger: LedgerSummary | undefined): Diagnostic[] {
  if (ledger?.lost === undefined) return [];
  const message = `The node's ledger ${ledger.lost}. Nothing that Mosa did before then will be taken back.`;
  const suggestion =
    "To end this warning, run 'mosa node forget NODE --all', or without a fleet 'mosa forget DIR --all'.";
  return [{ severity: "warning", code: "lost-ledger", message, suggestion }];
}
