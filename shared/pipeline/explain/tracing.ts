import type { NodeInputs } from "../evaluation.ts";
import type { CompiledPolicy } from "../resolver/policy/compiled-policy.ts";
import { resolve, type ResolveOptions, type ResolveResult } from "../resolver/resolve.ts";
import { CallTrace } from "./calls.ts";
import type { Trace } from "./origins.ts";

/** Like `resolve`, and keeps the evaluation's frames and argument values. */
export function resolveTraced(
  policy: CompiledPolicy,
  inputs: NodeInputs,
  options?: ResolveOptions,
): { readonly resolved: ResolveResult; readonly trace: Trace } {
  const trace: Trace = { around: new Map(), inside: new Map(), calls: new CallTrace() };
  // Explaining a value evaluates some expressions again, and those calls must not be listed twice.
  let isEvaluating = true;
  const resolved = resolve(policy, inputs, {
    ...options,
    observe: (side, declaration, variables, frame) => trace[side].set(declaration, { variables, frame }),
    observeCall: (definition, variables, frame, caller) =>
      isEvaluating && trace.calls.add({ definition, variables, frame, caller }),
  });
  isEvaluating = false;
  return { resolved, trace };
}
