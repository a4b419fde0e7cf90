import type { Diagnostic } from "../protocol/diagnostic.ts";
import type { Policy } from "../protocol/policy.ts";
import { loadPolicy } from "./resolver/policy/compiled-policy.ts";

/** The mistakes that can be found with no facts. */
export async function checkPolicy(policy: Policy): Promise<readonly Diagnostic[]> {
  return (await loadPolicy(policy)).diagnostics;
}
