import { headOf } from "../../parser/ast.ts";
import type { Body, Frame, Site, Slots } from "../compiler/frame.ts";
import { type Declaration, type Instantiation, nameOf } from "../declaration.ts";
import { type Definition, EXEC_TYPE } from "../binder/definition.ts";
import { conforms, typeViolation } from "../values/types.ts";
import type { Value } from "../values/value.ts";
import { bindArguments, differingParameter, execArguments, requireArguments } from "./arguments.ts";
import { captureExpansion, reuseExpansion } from "./define-cache.ts";
import { ExecReader } from "./exec.ts";
import type { EvaluatorState } from "./state.ts";
import { declaredTwice } from "./registry.ts";

/** Realizes an exec or a define for each name, and returns the declarations that have those names. */
export function declareDefine(
  evaluator: EvaluatorState,
  definition: Definition,
  site: Site,
  names: readonly string[],
  instantiation: Instantiation,
): Declaration[] {
  if (definition.syntax.form === "multiple")
    return declareMultiple(evaluator, definition, site, names, instantiation);
  return names.map((name) => {
    const first = evaluator.registry.named(definition.type).get(name);
    if (first !== undefined) throw declaredTwice(first, name, headOf(site.syntax));
    const declaration = evaluator.registry.add(
      definition,
      names.length === 1 ? names : [name],
      instantiation,
    );
    if (definition.type !== EXEC_TYPE) return expand(evaluator, declaration, site, name, instantiation);
    const passed = execArguments(definition, instantiation, evaluator.budget);
    const reader = new ExecReader(passed, site.syntax, evaluator);
    declaration.exec = reader.read(name);
    if (reader.claim)
      evaluator.claims.push({ claim: reader.claim, by: { owner: declaration, item: undefined } });
    evaluator.declarationList.add(declaration);
    return declaration;
  });
}

function declareMultiple(
  evaluator: EvaluatorState,
  definition: Definition,
  site: Site,
  names: readonly string[],
  instantiation: Instantiation,
): Declaration[] {
  const named = evaluator.registry.named(definition.type);
  const declareFresh = (fresh: readonly string[]): Declaration =>
    expand(evaluator, evaluator.registry.add(definition, fresh, instantiation), site, fresh, instantiation);
  if (names.length === 1 && !named.has(names[0] ?? "")) return [declareFresh(names)];
  const subjects = new Set<Declaration>();
  const fresh: string[] = [];
  for (const name of new Set(names)) {
    const first = named.get(name);
    if (first === undefined) fresh.push(name);
    else subjects.add(declareAgain(evaluator, first, name, instantiation));
  }
  if (fresh.length > 0) subjects.add(declareFresh(fresh));
  return [...subjects];
}

function declareAgain(
  { policy, budget }: EvaluatorState,
  first: Declaration,
  name: string,
  instantiation: Instantiation,
): Declaration {
  const { definition, site = instantiation.site, values } = first;
  const differing = differingParameter(
    definition,
    policy.bodyOf(definition),
    { site, values },
    instantiation,
    budget,
  );
  if (differing !== undefined)
    throw declaredTwice(first, name, headOf(instantiation.site), `again with another ${differing}`);
  (first.repeats ??= []).push({ ...instantiation, name });
  return first;
}

function expand(
  evaluator: EvaluatorState,
  declaration: Declaration,
  site: Site,
  title: Value,
  instantiation: Instantiation,
): Declaration {
  // A statement has no body before its first execution. On one machine most have no second, so that is not cached.
  // In an excerpt, the policy's own defines lack some of their contents.
  const { cacheDefines, only } = evaluator.options;
  const isWhole = only === undefined || declaration.definition.syntax.file.library;
  const useCache = cacheDefines === true && isWhole && site.body?.cacheable === true;
  if (!useCache || !reuseExpansion(evaluator, site, declaration, instantiation.values))
    executeBody(evaluator, declaration, site, title, instantiation, useCache && site.expansion === undefined);
  evaluator.declarationList.add(declaration);
  return declaration;
}

function executeBody(
  evaluator: EvaluatorState,
  declaration: Declaration,
  site: Site,
  title: Value,
  instantiation: Instantiation,
  addToCache: boolean,
): void {
  const body = evaluator.policy.bodyFor(declaration.definition, site);
  if (body.postponed) {
    const slots = slotsFor(evaluator, declaration, body, title, instantiation);
    return evaluator.declarationList.postpone(() => evaluator.execute(body, declaration, slots));
  }
  const execute = (): Frame | undefined =>
    evaluator.execute(body, declaration, slotsFor(evaluator, declaration, body, title, instantiation));
  if (addToCache)
    site.expansion = captureExpansion(evaluator, nameOf(declaration), instantiation.values, execute);
  else execute();
}

function slotsFor(
  { budget }: EvaluatorState,
  declaration: Declaration,
  body: Body,
  title: Value,
  instantiation: Instantiation,
): Slots {
  const { definition } = declaration;
  const slots = bindArguments(definition, instantiation, body.initialSlots.slice(), budget);
  const type = definition.title?.type;
  if (type !== undefined && !conforms(title, type, budget, instantiation.site)) {
    throw typeViolation("The name", title, type, budget, instantiation.site.title);
  }
  slots[definition.title?.slot ?? 0] = title;
  requireArguments(declaration, slots);
  return slots;
}
