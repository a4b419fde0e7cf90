import { headOf } from "../../parser/ast.ts";
import type { Body, Site, Slots } from "../compiler/frame.ts";
import { type Declaration, type Instantiation, nameOf } from "../declaration.ts";
import { type Definition, EXEC_TYPE } from "../binder/definition.ts";
import { conforms, typeViolation } from "../values/types.ts";
import type { Value } from "../values/value.ts";
import { bindArguments, differingParameter, execArguments, requireArguments } from "./arguments.ts";
import { recordExpansion, reuseExpansion } from "./define-cache.ts";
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
    const { values } = instantiation;
    // Only the execs of a cached body have a cache. Any other has new arguments each time.
    if (site.cache === undefined) readExec(evaluator, declaration, instantiation);
    else if (!reuseExpansion(evaluator, site, declaration, values))
      recordExpansion(evaluator, site, declaration, values, () =>
        readExec(evaluator, declaration, instantiation),
      );
    evaluator.declarationList.add(declaration);
    return declaration;
  });
}

function readExec(evaluator: EvaluatorState, declaration: Declaration, instantiation: Instantiation): void {
  const passed = execArguments(declaration.definition, instantiation, evaluator.budget);
  const reader = new ExecReader(passed, instantiation.site, evaluator);
  declaration.exec = reader.read(nameOf(declaration));
  if (reader.claim) evaluator.claim(reader.claim, { owner: declaration, item: undefined });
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
  const body = evaluator.policy.bodyFor(declaration.definition, site);
  const { values } = instantiation;
  if (body.postponed)
    postpone(
      evaluator,
      declaration,
      site,
      values,
      slotsFor(evaluator, declaration, body, title, instantiation),
    );
  else if (!usesCache(evaluator, declaration, body))
    evaluator.execute(body, declaration, slotsFor(evaluator, declaration, body, title, instantiation));
  else if (!reuseExpansion(evaluator, site, declaration, values))
    recordExpansion(evaluator, site, declaration, values, () =>
      evaluator.execute(body, declaration, slotsFor(evaluator, declaration, body, title, instantiation)),
    );
  evaluator.declarationList.add(declaration);
  return declaration;
}

/** The slots are filled at once, so that a wrong argument is reported in its place. */
function postpone(
  evaluator: EvaluatorState,
  declaration: Declaration,
  site: Site,
  values: readonly Value[],
  slots: Slots,
): void {
  const body = evaluator.policy.bodyFor(declaration.definition, site);
  evaluator.declarationList.postpone(() => {
    if (!usesCache(evaluator, declaration, body)) evaluator.execute(body, declaration, slots);
    else if (!reuseExpansion(evaluator, site, declaration, values))
      recordExpansion(evaluator, site, declaration, values, () =>
        evaluator.execute(body, declaration, slots),
      );
  });
}

/** In an excerpt, the policy's own defines lack some of their contents. */
function usesCache({ options }: EvaluatorState, { definition }: Declaration, { cacheable }: Body): boolean {
  return (
    options.cacheDefines === true &&
    cacheable &&
    (options.only === undefined || definition.syntax.file.library)
  );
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
