import { DiagnosticError } from "../../diagnostics/error.ts";
import { textOf } from "../../diagnostics/span.ts";
import { didYouMean, quoted, shortened } from "../../diagnostics/wording.ts";
import type { AccessNode } from "../../parser/ast.ts";
import { mismatch } from "./mismatch.ts";
import { isArray, isMap, type Value } from "./value.ts";

/** A map's key or an array's index, counted from the end when negative. Undefined when it is missing. */
export function lookUp(target: Value, key: Value, node: AccessNode): Value | undefined {
  if (isMap(target)) {
    if (typeof key !== "string") throw mismatch("A map's key must be a string", key, node.key);
    return target.get(key);
  }
  if (!isArray(target)) {
    const suggestion = target === null ? "Give the whole expression a default with ??." : undefined;
    throw mismatch(
      `${shortened(textOf(node.target))} must be a map or an array`,
      target,
      node.target,
      suggestion,
    );
  }
  if (typeof key !== "number") throw mismatch("An array's index must be an integer", key, node.key);
  return target.at(key);
}

export function missingKey(target: Value, key: Value, node: AccessNode): DiagnosticError {
  const owner = shortened(textOf(node.target));
  const advice = "Where it may be missing, give a default with ??.";
  if (isMap(target) && typeof key === "string") {
    const suggestion = didYouMean(key, target.keys()) ?? advice;
    return new DiagnosticError("missing-key", `${owner} has no key ${quoted(key)}.`, node.key, {
      suggestion,
    });
  }
  const message = `${owner} has no index ${JSON.stringify(key)}: its length is ${isArray(target) ? target.length : 0}.`;
  return new DiagnosticError("missing-key", message, node.key, { suggestion: advice });
}
