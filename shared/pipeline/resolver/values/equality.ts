import type { Meter } from "./budget.ts";
import { secretMisuse } from "./mismatch.ts";
import { amountOf, isArray, isMap, ProbeValue, Reference, Secret, type Value } from "./value.ts";

export interface EqualityOptions extends Meter {
  /** Lets secrets be compared by their names. Without it, comparing a secret is an error. */
  readonly placeholders?: true;
}

export function equal(a: Value, b: Value, options: EqualityOptions): boolean {
  if (a === null || b === null) return a === b;
  if (a instanceof Secret || b instanceof Secret) return equalSecrets(a, b, options);
  const { budget, span } = options;
  budget.read(typeof a === "string" || a instanceof Uint8Array ? a.length : 0, span);
  if (typeof a === "string" || typeof a === "boolean") return a === b;
  if (isArray(a)) {
    return (
      isArray(b) && a.length === b.length && a.every((item, index) => equal(item, b[index] ?? null, options))
    );
  }
  if (isMap(a)) {
    if (!isMap(b) || a.size !== b.size) return false;
    for (const [key, item] of a) if (!b.has(key) || !equal(item, b.get(key) ?? null, options)) return false;
    return true;
  }
  if (a instanceof Reference) return b instanceof Reference && a.type.key === b.type.key && a.name === b.name;
  if (a instanceof Uint8Array) return b instanceof Uint8Array && Buffer.compare(a, b) === 0;
  if (a instanceof ProbeValue) return b instanceof ProbeValue && equal(a.passed, b.passed, options);
  return amountOf(a) === amountOf(b);
}

function equalSecrets(a: Value, b: Value, { placeholders, span }: EqualityOptions): boolean {
  if (!placeholders) throw secretMisuse("A secret cannot be compared.", span);
  return a instanceof Secret && b instanceof Secret && JSON.stringify(a.parts) === JSON.stringify(b.parts);
}
