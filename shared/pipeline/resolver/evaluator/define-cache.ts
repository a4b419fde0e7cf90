import { EXEC_TYPE } from "../binder/definition.ts";
import type { MadeClaim } from "../claims/claim.ts";
import type { Evaluate, EvaluationContext, Expansion, Frame, Site } from "../compiler/frame.ts";
import { type Declaration, nameOf } from "../declaration.ts";
import type { Value } from "../values/value.ts";
import type { DeclarationList } from "./declaration-list.ts";
import type { Registry } from "./registry.ts";
import type { Relationships } from "./relationships.ts";

/** Work is a proxy for size here, so that large content is not kept between evaluations. */
const MAX_CACHED_WORK = 20_000;

/** The parts of an evaluation that expanding a define adds to. */
export interface ExpansionTarget extends EvaluationContext {
  readonly registry: Registry;
  readonly declarationList: DeclarationList;
  readonly relationships: Relationships;
  /** How many statements have declared something other than execs. */
  readonly nonExecStatements: number;
  readonly claims: MadeClaim[];
  /** Whether a statement failed or was skipped, so that what it would have declared is missing. */
  readonly incomplete: boolean;
  /** How many warnings were given, repeated ones included. */
  readonly warningCount: number;
}

/**
 * Adds a define's contents to an evaluation from the expansion that its statement has cached, and returns whether
 * it could. Most files are the same on most nodes, and copying is several times faster than executing the body.
 */
export function reuseExpansion(
  target: ExpansionTarget,
  { expansion }: Site,
  owner: Declaration,
  values: readonly Value[],
): boolean {
  if (expansion === undefined || !hasArguments(expansion, owner, values) || !fits(target, expansion, owner))
    return false;
  copy(target, expansion, owner);
  return true;
}

/** Calls `execute`, and returns what that added, unless it failed, warned, is too large or is not all execs. */
export function captureExpansion(
  target: ExpansionTarget,
  name: string,
  values: readonly Value[],
  execute: () => Frame | undefined,
): Expansion | undefined {
  const {
    registry,
    budget,
    relationships: { written, implied },
  } = target;
  const before = {
    id: registry.all.length,
    written: written.length,
    implied: implied.length,
    claims: target.claims.length,
    work: budget.left,
    nonExecStatements: target.nonExecStatements,
    warnings: target.warningCount,
  };
  const frame = execute();
  const work = before.work - budget.left;
  if (frame === undefined || target.incomplete || work > MAX_CACHED_WORK) return undefined;
  if (target.nonExecStatements > before.nonExecStatements) return undefined;
  if (target.warningCount > before.warnings) return undefined;
  const execs = registry.all
    .slice(before.id)
    .flatMap(({ definition, names, site, exec }) =>
      site && exec ? [{ definition, names, site, exec }] : [],
    );
  const relationships = [...written.slice(before.written), ...implied.slice(before.implied)].map(
    ({ argument, value, subjects }) => ({
      argument,
      value: typeof value === "function" ? evaluatedOnce(value) : value,
      subjects: subjects.map(({ id }) => id - before.id),
    }),
  );
  const claims = target.claims
    .slice(before.claims)
    .map(({ claim, by }) => ({ claim, exec: (by.owner?.id ?? -1) - before.id }));
  return { name, values, slots: frame.slots, work, execs, relationships, claims };
}

/** An implied relationship reads only the cached slots, so its references are the same on every node. */
function evaluatedOnce(evaluate: Evaluate): Evaluate {
  let known: { readonly value: Value; readonly work: number } | undefined;
  return (frame) => {
    const { budget } = frame.evaluation;
    const { left } = budget;
    if (known !== undefined && known.work <= left) budget.charge(known.work);
    else known = { value: evaluate(frame), work: left - budget.left };
    return known.value;
  };
}

/** Relationship arguments may differ, since a body cannot read them. */
function hasArguments(cached: Expansion, owner: Declaration, values: readonly Value[]): boolean {
  if (cached.name !== nameOf(owner)) return false;
  return (
    cached.values === values ||
    cached.values.every(
      (value, index) => value === values[index] || owner.site?.arguments[index]?.relationship !== undefined,
    )
  );
}

/** Where a limit would be passed or an exec declared twice, the body is executed so that it reports the error. */
function fits(
  { registry, budget }: ExpansionTarget,
  { work, execs }: Expansion,
  owner: Declaration,
): boolean {
  const taken = registry.named(EXEC_TYPE);
  return (
    work <= budget.left &&
    registry.hasRoom(execs.length, owner) &&
    execs.every(({ names }) => !taken.has(names[0] ?? ""))
  );
}

function copy(
  target: ExpansionTarget,
  { slots, work, execs, relationships, claims }: Expansion,
  owner: Declaration,
): void {
  target.budget.charge(work);
  const declared = execs.map(({ definition, names, site, exec }) => {
    const declaration = target.registry.add(definition, names, { owner, item: undefined, site, values: [] });
    declaration.exec = exec;
    target.declarationList.add(declaration);
    return declaration;
  });
  const frame = { slots, outer: undefined, evaluation: target, owner, item: undefined };
  for (const { claim, exec } of claims)
    target.claims.push({ claim, by: exec < 0 ? frame : { owner: declared[exec], item: undefined } });
  for (const { argument, value, subjects: indexes } of relationships) {
    const subjects =
      indexes.length === declared.length ? declared : declared.filter((_, index) => indexes.includes(index));
    target.relationships.push({ argument, value, frame, subjects });
  }
}
