import { headOf } from "../../parser/ast.ts";
import type { Body, Frame, Site } from "../code/frame.ts";
import type { Declaration, Mention } from "../declaration.ts";
import { type Definition, EXEC_TYPE } from "../policy/definition.ts";
import { conforms, nonconformity } from "../values/types.ts";
import type { Value } from "../values/value.ts";
import { bindArguments, differingParameter, execArguments, requireArguments } from "./arguments.ts";
import { ExecReader } from "./exec.ts";
import type { Pass } from "./pass.ts";
import { canRepeat, record, repeat } from "./recording.ts";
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
    else subjects.add(declareAgain(pass, first, name, mention));
  }
  if (fresh.length > 0)
    subjects.add(expand(pass, pass.registry.add(definition, fresh, mention), site, fresh, mention));
  return [...subjects];
}

function declareAgain(
  { policy, budget }: Pass,
  first: Declaration,
  name: string,
  mention: Mention,
): Declaration {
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
  const { recording } = site;
  const ranBefore = site.body !== undefined;
  const body = pass.policy.bodyFor(definition, site);
  if (recording !== undefined && canRepeat(pass, recording, declaration, mention.values))
    repeat(pass, recording, declaration);
  else if (definition.late) {
    const slots = slotsFor(pass, declaration, body, title, mention);
    pass.listing.postpone(() => pass.execute(body, declaration, slots));
  } else {
    const run = (): Frame | undefined =>
      pass.execute(body, declaration, slotsFor(pass, declaration, body, title, mention));
    // A statement that runs only once, as most do on one machine, is not worth recording.
    if (
      ranBefore &&
      pass.policy.cacheDefines &&
      recording === undefined &&
      body.selfContained &&
      pass.circumstances.observe === undefined
    ) {
      site.recording = record(pass, title, mention.values, run);
    } else run();
  }
  pass.listing.add(declaration);
  return declaration;
}

function slotsFor(
  { budget }: Pass,
  declaration: Declaration,
  body: Body,
  title: Value,
  mention: Mention,
): Frame["slots"] {
  const { definition } = declaration;
  const slots = bindArguments(definition, mention, body.blank.slice(), budget);
  const type = definition.title?.type;
  if (type !== undefined && !conforms(title, type, budget, mention.site)) {
    throw nonconformity("The name", title, type, budget, mention.site.title);
  }
  slots[definition.title?.slot ?? 0] = title;
  requireArguments(declaration, slots);
  return slots;
}
