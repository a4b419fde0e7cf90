import { headOf } from "../../parser/ast.ts";
import type { Body, Frame, Site } from "../compiler/frame.ts";
import type { Declaration, Instantiation } from "../declaration.ts";
import { type Definition, EXEC_TYPE } from "../policy/definition.ts";
import { conforms, typeViolation } from "../values/types.ts";
import type { Value } from "../values/value.ts";
import { bindArguments, differingParameter, execArguments, requireArguments } from "./arguments.ts";
import { ExecReader } from "./exec.ts";
import type { EvaluatorState } from "./state.ts";
import { canRepeat, record, repeat } from "./define-cache.ts";
import { declaredTwice } from "./registry.ts";

/** Realizes an exec or a define for each name, and gives the declarations that the names now stand for. */
export function declareDefine(
  evaluator: EvaluatorState,
  definition: Definition,
  site: Site,
  names: readonly string[],
  instantiation: Instantiation,
): Declaration[] {
  if (definition.node.form === "multiple")
    return declareMultiple(evaluator, definition, site, names, instantiation);
  return names.map((name) => {
    const first = evaluator.registry.named(definition.type).get(name);
    if (first !== undefined) throw declaredTwice(first, name, headOf(site.node));
    const declaration = evaluator.registry.add(
      definition,
      names.length === 1 ? names : [name],
      instantiation,
    );
    if (definition.type !== EXEC_TYPE) return expand(evaluator, declaration, site, name, instantiation);
    declaration.exec = new ExecReader(
      execArguments(definition, instantiation, evaluator.budget),
      site.node,
      evaluator,
    ).read(name);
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
  const subjects = new Set<Declaration>();
  const fresh: string[] = [];
  for (const name of new Set(names)) {
    const first = named.get(name);
    if (first === undefined) fresh.push(name);
    else subjects.add(declareAgain(evaluator, first, name, instantiation));
  }
  if (fresh.length > 0)
    subjects.add(
      expand(evaluator, evaluator.registry.add(definition, fresh, instantiation), site, fresh, instantiation),
    );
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
  const { definition } = declaration;
  const { recording } = site;
  const ranBefore = site.body !== undefined;
  const body = evaluator.policy.bodyFor(definition, site);
  if (recording !== undefined && canRepeat(evaluator, recording, declaration, instantiation.values))
    repeat(evaluator, recording, declaration);
  else if (definition.late) {
    const slots = slotsFor(evaluator, declaration, body, title, instantiation);
    evaluator.declarationList.postpone(() => evaluator.execute(body, declaration, slots));
  } else {
    const run = (): Frame | undefined =>
      evaluator.execute(body, declaration, slotsFor(evaluator, declaration, body, title, instantiation));
    // A statement that runs only once, as most do on one machine, is not worth recording.
    if (
      ranBefore &&
      evaluator.policy.cacheDefines &&
      recording === undefined &&
      body.selfContained &&
      evaluator.options.observe === undefined
    ) {
      site.recording = record(evaluator, title, instantiation.values, run);
    } else run();
  }
  evaluator.declarationList.add(declaration);
  return declaration;
}

function slotsFor(
  { budget }: EvaluatorState,
  declaration: Declaration,
  body: Body,
  title: Value,
  instantiation: Instantiation,
): Frame["slots"] {
  const { definition } = declaration;
  const slots = bindArguments(definition, instantiation, body.blank.slice(), budget);
  const type = definition.title?.type;
  if (type !== undefined && !conforms(title, type, budget, instantiation.site)) {
    throw typeViolation("The name", title, type, budget, instantiation.site.title);
  }
  slots[definition.title?.slot ?? 0] = title;
  requireArguments(declaration, slots);
  return slots;
}
