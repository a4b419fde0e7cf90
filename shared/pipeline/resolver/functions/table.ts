import { DiagnosticError } from "../../diagnostics/error.ts";
import { didYouMean } from "../../diagnostics/wording.ts";
import { type CallNode, leadingWord } from "../../parser/ast.ts";
import { COLLECTION_FUNCTIONS } from "./collections.ts";
import { CONVERSION_FUNCTIONS } from "./conversions.ts";
import { FLEET_FUNCTIONS } from "./fleet.ts";
import type { FunctionDescriptor } from "./call.ts";
import { POLICY_FUNCTIONS } from "./policy.ts";
import { probe } from "./probe.ts";
import { STRING_FUNCTIONS } from "./strings.ts";

export const FUNCTIONS: ReadonlyMap<string, FunctionDescriptor> = new Map(
  Object.entries({
    ...STRING_FUNCTIONS,
    ...COLLECTION_FUNCTIONS,
    ...CONVERSION_FUNCTIONS,
    ...POLICY_FUNCTIONS,
    ...FLEET_FUNCTIONS,
    probe,
  }),
);

/** What a call runs, or why it cannot. */
export function functionFor(
  call: CallNode,
): FunctionDescriptor["run"] | { readonly error: () => DiagnosticError } {
  const found = FUNCTIONS.get(call.name);
  if (found === undefined) return { error: () => unknownFunction(call) };
  const { parameters } = found;
  const count = call.arguments.length;
  const tooFew = count < parameters.length && !/[?…]$/.test(parameters[count] ?? "");
  const tooMany = count > parameters.length && !parameters.at(-1)?.endsWith("…");
  if (!tooFew && !tooMany) return found.run;
  const message = `Too ${tooFew ? "few" : "many"} arguments for ${call.name}(${parameters.join(", ")}).`;
  return { error: () => new DiagnosticError("invalid-call", message, call) };
}

/** Whether a call reads, or leaves a mark on, the evaluation that makes it. */
export function reachesOut({ name }: CallNode): boolean {
  return Object.hasOwn(FLEET_FUNCTIONS, name) || name === "warn" || name === "declared";
}

function unknownFunction(call: CallNode): DiagnosticError {
  const suggestion = didYouMean(call.name, FUNCTIONS.keys(), (name) => `${name}()`);
  return new DiagnosticError(
    "unknown-function",
    `There is no function ${call.name}().`,
    leadingWord(call, call.name),
    { suggestion },
  );
}
