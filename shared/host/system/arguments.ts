import { UserError } from "../../protocol/errors.ts";
import type { Json } from "../../protocol/json.ts";

/** Policies can call probes and builtins directly, so what they pass is checked here. */
export function asName(value: Json | undefined, what: string): string {
  if (typeof value === "string" && /^[^-\p{Cc}]\P{Cc}*$/u.test(value)) return value;
  throw new UserError(`expected ${what}, not ${JSON.stringify(value ?? null)}`);
}
