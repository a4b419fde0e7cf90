import { Mistake } from "../../diagnostics/mistake.ts";
import { didYouMean, shortened } from "../../diagnostics/wording.ts";
import type { Argument } from "../../parser/ast.ts";
import { printReference, printValue } from "../../printer/values.ts";
import type { Declaration, Link, Mention } from "../declaration.ts";
import { CLASS_TYPE, type RelationKind, relationKind } from "../policy/definition.ts";
import type { Budget } from "../values/budget.ts";
import { mismatch } from "../values/mismatch.ts";
import { isArray, Reference, type Value } from "../values/value.ts";
import type { Registry } from "./registry.ts";

/** A relationship argument, before all that it may refer to has been declared. */
export interface Relation {
  readonly kind: RelationKind;
  readonly subjects: readonly Declaration[];
  readonly value: Value;
  readonly argument: Argument;
  readonly owner: Declaration | undefined;
}

export function addRelations(
  relations: Relation[],
  { site, values, owner }: Mention,
  subjects: readonly Declaration[],
): void {
  site.arguments.forEach((argument, index) => {
    const kind = relationKind(argument.key);
    if (kind !== undefined) relations.push({ kind, subjects, value: values[index] ?? null, argument, owner });
  });
}

/** With `partial`, not all is declared that will be, so a missing target is no mistake. */
export function link(relation: Relation, registry: Registry, budget: Budget, partial: boolean): Link {
  const { kind, subjects, argument } = relation;
  const targets: Declaration[] = [];
  const add = (value: Value): void => {
    budget.spend(1, argument);
    if (value instanceof Reference) {
      const named = registry.named(value.type);
      const target = value.name === undefined ? undefined : named.get(value.name);
      if (target !== undefined) targets.push(target);
      else if (value.name === undefined) {
        budget.spend(named.size * 4, argument);
        for (const each of new Set(named.values())) if (!subjects.includes(each)) targets.push(each);
      } else if (kind !== "after" && !partial) throw undeclared(value, named.keys(), argument);
    } else if (isArray(value)) value.forEach(add);
    else if (value !== null) throw notAReference(value, argument);
  };
  add(relation.value);
  return { kind, subjects, targets, argument };
}

export function notAReference(value: Value, { key, value: span }: Argument): Mistake {
  const suggestion = "A reference is written type['name'], as in package['nginx'].";
  return mismatch(`${key} takes references`, value, span, suggestion, "invalid-argument");
}

export function undeclared(
  reference: Reference,
  names: Iterable<string>,
  { value: span }: Argument,
): Mistake {
  const { type, name = "" } = reference;
  const advice = type === CLASS_TYPE ? "Include it, or use after" : "Declare it, or use after";
  const suggestion =
    didYouMean(name, names, (near) => printReference(type.name, [near])) ??
    `${advice}, which passes over what is not declared.`;
  return new Mistake("undeclared-target", `${shortened(printValue(reference))} is not declared.`, span, {
    suggestion,
  });
}
