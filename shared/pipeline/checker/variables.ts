import type { DiagnosticList } from "../diagnostics/list.ts";
import { readsIn } from "../parser/walk.ts";
import {
  assignedTwice,
  assignsGiven,
  GIVEN,
  type Scope,
  type VariableSource,
  variableCycle,
} from "../resolver/compiler/scope.ts";

/** Reports the variables of a scope that are assigned twice, or depend on themselves, whatever the conditions. */
export function checkVariables(scope: Scope, diagnostics: DiagnosticList): void {
  for (const { sources } of scope.variables.values()) {
    if (GIVEN.includes(sources[0].name.text)) diagnostics.error(assignsGiven(sources[0].name));
    for (const [index, source] of sources.entries()) {
      const next = sources[index + 1];
      if (next !== undefined && (impliedBy(source, next) || impliedBy(next, source))) {
        diagnostics.error(assignedTwice(source.name, next.name));
      }
    }
  }
  const cycle = findCycle(scope);
  if (cycle !== undefined) diagnostics.error(variableCycle(cycle.map(({ name }) => name)));
}

/** Whether getting to the inner source means getting to the outer one as well. */
function impliedBy(outer: VariableSource, inner: VariableSource): boolean {
  return outer.path.every((turn, depth) => turn === inner.path[depth]);
}

/** Among the variables with one source, since several may well refer to each other in different branches. */
function findCycle({ variables }: Scope): VariableSource[] | undefined {
  const sole = (name: string): VariableSource[] => {
    const sources = variables.get(name)?.sources;
    return sources?.length === 1 && sources[0].assigned ? sources : [];
  };
  const needs = ({ expression }: VariableSource): VariableSource[] =>
    expression ? readsIn(expression).flatMap(({ name }) => sole(name)) : [];
  const state = new Map<VariableSource, "open" | "done">();
  const path: VariableSource[] = [];
  const pending = [[...variables.keys()].flatMap(sole).reverse()];
  while (pending.length > 0) {
    const next = pending.at(-1)?.pop();
    if (next === undefined) {
      pending.pop();
      for (const finished of path.splice(-1)) state.set(finished, "done");
    } else if (state.get(next) === "open") return path.slice(path.indexOf(next));
    else if (!state.has(next)) {
      state.set(next, "open");
      path.push(next);
      pending.push(needs(next).reverse());
    }
  }
  return undefined;
}
