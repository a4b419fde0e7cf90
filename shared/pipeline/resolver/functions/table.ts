import { Mistake } from "../../diagnostics/mistake.ts";
import { didYouMean } from "../../diagnostics/wording.ts";
import { type Call, leadingWord } from "../../parser/ast.ts";
import { COLLECTION_FUNCTIONS } from "./collections.ts";
import { CONVERSION_FUNCTIONS } from "./conversions.ts";
import { FLEET_FUNCTIONS } from "./fleet.ts";
import type { Builtin } from "./invocation.ts";
import { POLICY_FUNCTIONS } from "./policy.ts";
import { probe } from "./probe.ts";
import { STRING_FUNCTIONS } from "./strings.ts";

export const FUNCTIONS: ReadonlyMap<string, Builtin> = new Map(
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
export function functionFor(call: Call): Builtin["run"] | { readonly mistake: () => Mistake } {
  const found = FUNCTIONS.get(call.name);
  if (found === undefined) return { mistake: () => unknownFunction(call) };
  const { parameters } = found;
  const count = call.arguments.length;
  const tooFew = count < parameters.length && !/[?…]$/.test(parameters[count] ?? "");
  const tooMany = count > parameters.length && !parameters.at(-1)?.endsWith("…");
  if (!tooFew && !tooMany) return found.run;
  const message = `Too ${tooFew ? "few" : "many"} arguments for ${call.name}(${parameters.join(", ")}).`;
  return { mistake: () => new Mistake("invalid-call", message, call) };
}

/** Whether a call reads, or leaves a mark on, the evaluation that makes it. */
export function reachesOut({ name }: Call): boolean {
  return Object.hasOwn(FLEET_FUNCTIONS, name) || name === "warn" || name === "declared";
}

function unknownFunction(call: Call): Mistake {
  const suggestion = didYouMean(call.name, FUNCTIONS.keys(), (name) => `${name}()`);
  return new Mistake(
    "unknown-function",
    `There is no function ${call.name}().`,
    leadingWord(call, call.name),
    { suggestion },
  );
}
