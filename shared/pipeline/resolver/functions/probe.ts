import { PROBES } from "../../../stdlib/registry.ts";
import { DiagnosticError } from "../../diagnostics/error.ts";
import { didYouMean, listed, quoted } from "../../diagnostics/wording.ts";
import { type CallNode, constantText } from "../../parser/ast.ts";
import { expectationOf } from "../values/expectation.ts";
import { ProbeValue } from "../values/value.ts";
import { defineFunction } from "./descriptor.ts";

export const probe = defineFunction({
  parameters: ["kind", "subject", "expected"],
  reads: [],
  check(call) {
    const [kind, , expected] = call.arguments;
    const entries = expected?.kind === "map" ? expected.entries : [];
    const fields = entries.flatMap(({ key }) => constantText(key) ?? []);
    if (kind?.kind === "literal") checkProbe(call, String(kind.value), fields);
  },
  evaluate(call) {
    const kind = call.string(0);
    const expected = call.map(2);
    const expectation = expectationOf(kind, call.value(1), expected, call, call.hashes);
    if (!call.span.file.library) checkProbe(call.span, kind, [...expected.keys()]);
    return new ProbeValue(expectation, call.values);
  },
});

/** A field that no host observes would never match, and its step would run every time. */
function checkProbe(call: CallNode, kind: string, fields: readonly string[]): void {
  const known = PROBES.get(kind)?.fields;
  if (known === undefined) {
    const suggestion = didYouMean(kind, PROBES.keys());
    const message = `There is no probe of kind ${quoted(kind)}.`;
    throw new DiagnosticError("invalid-call", message, call.arguments[0], { suggestion });
  }
  const odd = fields.find((field) => !known.includes(field));
  if (odd === undefined) return;
  const suggestion = didYouMean(odd, known) ?? `It has ${listed(known, "and")}.`;
  throw new DiagnosticError(
    "invalid-call",
    `A probe of kind '${kind}' has no field ${quoted(odd)}.`,
    call.arguments[2],
    { suggestion },
  );
}
