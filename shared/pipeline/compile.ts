import type { Outcome } from "../protocol/diagnostic.ts";
import type { Policy } from "../protocol/policy/policy.ts";
import { NodeCatalog } from "./catalog.ts";
import type { Program } from "./evaluation.ts";
import { excerpt } from "./excerpt.ts";
import { loadPolicy } from "./resolver/policy/compiled-policy.ts";
import { resolve } from "./resolver/resolve.ts";

export interface CompileOptions {
  /** Whether to reuse what a define declared for an earlier node. It is on by default, and changes no result. */
  readonly cacheDefines?: boolean;
}

/** Parses a policy. It is asynchronous only to import the libraries that the policy's functions need. */
export async function compilePolicy(
  policy: Policy,
  { cacheDefines = true }: CompileOptions = {},
): Promise<Outcome<Program>> {
  const loaded = await loadPolicy(policy);
  if (!loaded.ok) return loaded;
  const program: Program = {
    resolve(inputs) {
      const resolved = resolve(loaded.value, inputs, { cacheDefines });
      return "needsPeers" in resolved || !resolved.ok
        ? resolved
        : { ...resolved, value: new NodeCatalog(resolved.value) };
    },
    excerpt: (inputs, scope) => excerpt(loaded.value, inputs, scope, cacheDefines),
  };
  return { ...loaded, value: program };
}
