import type { CatalogExec } from "../protocol/catalog-exec.ts";
import type { CatalogExcerpt, ExcerptScope, NodeInputs, WithPeers } from "./evaluation.ts";
import { type Declaration, nameOf, originOf } from "./resolver/declaration.ts";
import { findFunction } from "./resolver/functions/table.ts";
import type { CompiledPolicy } from "./resolver/policy/compiled-policy.ts";
import { resolve } from "./resolver/resolve.ts";

/** Skips the other execs and declarations of standard types, which are most of the work, where that changes nothing. */
export function excerpt(
  policy: CompiledPolicy,
  inputs: NodeInputs,
  { declarations, execs = [] }: ExcerptScope,
  cacheDefines: boolean,
): WithPeers<CatalogExcerpt> {
  const part = resolve(policy, inputs, { cacheDefines, only: declarations });
  if ("needsPeers" in part) return part;
  if (part.ok && !part.value.all.some((each) => readsDeclarations(each, policy))) {
    const found = execsIn(part.value.declarations);
    if (execs.every((name) => found.has(name))) return { ...part, value: found };
  }
  const whole = resolve(policy, inputs, { cacheDefines });
  return "ok" in whole && whole.ok ? { ...whole, value: execsIn(whole.value.declarations) } : whole;
}

function readsDeclarations({ definition }: Declaration, { binder, edition }: CompiledPolicy): boolean {
  const { uses, file } = definition.syntax;
  if (uses.calls.some((call) => findFunction(call, edition)?.reads.includes("declarations"))) return true;
  return !file.library && binder.indirectReadsOf(definition).has("declarations");
}

export function execsIn(declarations: readonly Declaration[]): CatalogExcerpt {
  const execs = new Map<string, CatalogExec>();
  for (const declared of declarations) {
    if (declared.exec === undefined) continue;
    const { command, stdin, guards, options } = declared.exec;
    const name = nameOf(declared);
    const declaration = (): string => originOf(declared).declaration;
    execs.set(name, { name, command, stdin, guards, sensitive: options.sensitive, declaration });
  }
  return execs;
}
