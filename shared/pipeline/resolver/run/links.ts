import { Mistake } from "../../diagnostics/mistake.ts";
import { didYouMean, shortened } from "../../diagnostics/wording.ts";
import type { Argument } from "../../parser/ast.ts";
import { printReference, printValue } from "../../printer/values.ts";
import type { Evaluate, Frame, Site } from "../code/frame.ts";
import { type Declaration, isImplied, type Link } from "../declaration.ts";
import { CLASS_TYPE } from "../policy/definition.ts";
import type { Budget } from "../values/budget.ts";
import { mismatch } from "../values/mismatch.ts";
import { isArray, Reference, type Value } from "../values/value.ts";
import type { Registry } from "./registry.ts";

/** A relationship argument, before all that it may refer to has been declared. */
export interface Relation {
  readonly subjects: readonly Declaration[];
  readonly argument: Argument;
  /** Its value, or for an implied one how to get it. */
  readonly value: Value | Evaluate;
  readonly frame: Frame;
}

/** The relationships of one pass. */
export class Relations {
  readonly written: Relation[] = [];
  readonly implied: Relation[] = [];
  readonly #registry: Registry;
  readonly #budget: Budget;

  constructor(registry: Registry, budget: Budget) {
    this.#registry = registry;
    this.#budget = budget;
  }

  add(site: Site, values: readonly Value[], frame: Frame, subjects: readonly Declaration[]): void {
    site.node.arguments.forEach((argument, index) => {
      if (argument.relation === undefined) return;
      const value = (isImplied(argument) ? site.arguments[index] : values[index]) ?? null;
      if (value !== null) this.push({ argument, value, frame, subjects });
    });
  }

  push(relation: Relation): void {
    (isImplied(relation.argument) ? this.implied : this.written).push(relation);
  }

  impliedLinks(): Link[] {
    return this.implied.map((relation) => this.link(relation, false));
  }

  /** With `partial`, not all is declared that will be, so a missing target is no mistake. */
  link({ subjects, argument, value, frame }: Relation, partial: boolean): Link {
    const link = { subjects, targets: [], argument };
    this.#addTargets(
      link,
      typeof value === "function" ? value(frame) : value,
      partial || argument.relation === "after",
    );
    return link;
  }

  #addTargets(link: Link & { targets: Declaration[] }, value: Value, optional: boolean): void {
    const { subjects, targets, argument } = link;
    this.#budget.spend(1, argument);
    if (value instanceof Reference) {
      const named = this.#registry.named(value.type);
      const target = value.name === undefined ? undefined : named.get(value.name);
      if (target !== undefined) targets.push(target);
      else if (value.name === undefined) {
        this.#budget.spend(named.size * (4 + subjects.length), argument);
        for (const each of new Set(named.values())) if (!subjects.includes(each)) targets.push(each);
      } else if (!optional) throw undeclared(value, named.keys(), argument);
    } else if (isArray(value)) for (const item of value) this.#addTargets(link, item, optional);
    else if (value !== null) throw notAReference(value, argument);
  }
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
