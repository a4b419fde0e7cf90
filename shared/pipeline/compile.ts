import type { Outcome } from "../protocol/diagnostic.ts";
import type { Policy } from "../protocol/policy/policy.ts";
import { NodeCatalog } from "./catalog.ts";
import type { Program } from "./evaluation.ts";
import { type CompileOptions, loadPolicy } from "./resolver/policy/compiled-policy.ts";
import { resolve } from "./resolver/resolve.ts";

/** Parses a policy. It is asynchronous only to import the libraries that the policy's functions need. */
export async function compilePolicy(policy: Policy, options?: CompileOptions): Promise<Outcome<Program>> {
  const loaded = await loadPolicy(policy, options);
  if (!loaded.ok) return loaded;
  const program: Program = {
    resolve(inputs) {
      const resolved = resolve(loaded.value, inputs);
      return "needsPeers" in resolved || !resolved.ok
        ? resolved
        : { ...resolved, value: new NodeCatalog(resolved.value) };
    },
  };
  return { ...loaded, value: program };
}
