import { headOf } from "../../parser/ast.ts";
import type { Site } from "../code/frame.ts";
import type { Declaration, Mention } from "../declaration.ts";
import { type Definition, EXEC_TYPE } from "../policy/definition.ts";
import { conforms, nonconformity } from "../values/types.ts";
import type { Value } from "../values/value.ts";
import { bindArguments, differingParameter, execArguments, requireArguments } from "./arguments.ts";
import { ExecReader } from "./exec.ts";
import type { Pass } from "./pass.ts";
import { declaredTwice } from "./registry.ts";

/** Realizes an exec or a define for each name, and gives the declarations that the names now stand for. */
export function declareDefine(
  pass: Pass,
  definition: Definition,
  site: Site,
  names: readonly string[],
  mention: Mention,
): Declaration[] {
  if (definition.node.form === "multiple") return declareMultiple(pass, definition, site, names, mention);
  return names.map((name) => {
    const first = pass.registry.named(definition.type).get(name);
    if (first !== undefined) throw declaredTwice(first, name, headOf(site.node));
    const declaration = pass.registry.add(definition, names.length === 1 ? names : [name], mention);
    if (definition.type !== EXEC_TYPE) return expand(pass, declaration, site, name, mention);
    declaration.exec = new ExecReader(execArguments(definition, mention, pass.budget), site.node, pass).read(
      name,
    );
    pass.listing.add(declaration);
    return declaration;
  });
}

function declareMultiple(
  pass: Pass,
  definition: Definition,
  site: Site,
  names: readonly string[],
  mention: Mention,
): Declaration[] {
  const named = pass.registry.named(definition.type);
  const subjects = new Set<Declaration>();
  const fresh: string[] = [];
  for (const name of new Set(names)) {
    const first = named.get(name);
    if (first === undefined) fresh.push(name);
    else subjects.add(repeat(pass, first, name, mention));
  }
  if (fresh.length > 0)
    subjects.add(expand(pass, pass.registry.add(definition, fresh, mention), site, fresh, mention));
  return [...subjects];
}

function repeat({ policy, budget }: Pass, first: Declaration, name: string, mention: Mention): Declaration {
  const { definition, site = mention.site, values } = first;
  const differing = differingParameter(
    definition,
    policy.bodyOf(definition),
    { site, values },
    mention,
    budget,
  );
  if (differing !== undefined)
    throw declaredTwice(first, name, headOf(mention.site), `again with another ${differing}`);
  (first.repeats ??= []).push({ ...mention, name });
  return first;
}

function expand(
  pass: Pass,
  declaration: Declaration,
  site: Site,
  title: Value,
  mention: Mention,
): Declaration {
  const { definition } = declaration;
  const { budget, listing } = pass;
  const body = pass.policy.bodyFor(definition, site);
  const slots = bindArguments(definition, mention, body.blank.slice(), budget);
  const type = definition.title?.type;
  if (type !== undefined && !conforms(title, type, budget, site.node)) {
    throw nonconformity("The name", title, type, budget, site.node.title);
  }
  slots[definition.title?.slot ?? 0] = title;
  requireArguments(declaration, slots);
  if (definition.late) listing.postpone(() => pass.execute(body, declaration, slots));
  else pass.execute(body, declaration, slots);
  listing.add(declaration);
  return declaration;
}
