import { DiagnosticError } from "../../diagnostics/error.ts";
import { didYouMean } from "../../diagnostics/wording.ts";
import type { Name, VariableNode } from "../../parser/ast.ts";
import { NODE_VARIABLES } from "../functions/node-variables.ts";
import type { Bindings, SourceBinding } from "./bindings.ts";
import type { Scope, Variable, VariableSource } from "./scope.ts";

export function undefinedVariable(
  use: VariableNode,
  scope: Scope,
  constants: Iterable<string>,
): DiagnosticError {
  const known = [...scope.visibleNames(), ...NODE_VARIABLES.keys(), ...constants];
  const suggestion = didYouMean(use.name, known, (near) => `$${near}`) ?? shellHint(use);
  return new DiagnosticError("undefined-variable", `$${use.name} is not defined.`, use, { suggestion });
}

/** A name inside double quotes, or in capitals, may be meant for a shell. */
function shellHint({ name, file: { text }, start }: VariableNode): string | undefined {
  const quotesBefore = text.slice(text.lastIndexOf("\n", start) + 1, start).split('"').length - 1;
  return quotesBefore % 2 === 1 || /^[A-Z_]+$/.test(name)
    ? `To leave it to a shell, write \\$${name} or use single quotes.`
    : undefined;
}

export function assignedTwice(first: Name, again: Name): DiagnosticError {
  return new DiagnosticError("duplicate-variable", `$${again.text} is assigned twice.`, again, {
    notes: [{ message: "it first gets a value here", span: first }],
    suggestion: "A variable has one value. Use another name, or assign it once in each branch of an if.",
  });
}

function assignsNodeVariable(name: Name): DiagnosticError {
  return new DiagnosticError("duplicate-variable", `$${name.text} is given, and cannot be assigned.`, name);
}

/** The message starts the cycle at the variable that comes first in the source. */
export function variableCycle(cycle: readonly Name[]): DiagnosticError {
  const earliest = cycle.reduce(
    (best, name, index) => (comesBefore(name, cycle[best] ?? name) ? index : best),
    0,
  );
  const names = [...cycle.slice(earliest), ...cycle.slice(0, earliest)];
  const path = [...names, ...names.slice(0, 1)].map(({ text }) => `$${text}`).join(" → ");
  const notes = names.slice(1).map((name) => ({ message: `$${name.text} is assigned here`, span: name }));
  return new DiagnosticError("variable-cycle", `A variable depends on itself: ${path}.`, names[0], { notes });
}

function comesBefore(a: Name, b: Name): boolean {
  return a.file === b.file ? a.start < b.start : a.file.path < b.file.path;
}

export function conflictOf(name: Name, { sources: [first] }: Variable): SourceBinding["conflict"] {
  if (NODE_VARIABLES.has(name.text)) return () => assignsNodeVariable(name);
  return first.name !== name && first.path.length === 0 ? () => assignedTwice(first.name, name) : undefined;
}

/** The errors in a scope's variables that no condition avoids: a reserved name, two values, or a cycle. */
export function* errorsInScope(scope: Scope, bindings: Bindings): Generator<DiagnosticError> {
  for (const [name, { sources }] of scope.variables) {
    if (NODE_VARIABLES.has(name)) yield assignsNodeVariable(sources[0].name);
    for (const [index, source] of sources.entries()) {
      const next = sources[index + 1];
      if (next !== undefined && (encloses(source, next) || encloses(next, source)))
        yield assignedTwice(source.name, next.name);
    }
  }
  const cycle = cycleIn(scope, bindings);
  if (cycle !== undefined) yield variableCycle(cycle.map(({ name }) => name));
}

/** Whether reaching the inner source means reaching the outer one as well. */
function encloses(outer: VariableSource, inner: VariableSource): boolean {
  return outer.path.every((step, depth) => step === inner.path[depth]);
}

/** It skips variables with several assignments, which may legally refer to each other in different branches. */
function cycleIn({ variables }: Scope, bindings: Bindings): VariableSource[] | undefined {
  const soleAssignment = (name: string): readonly VariableSource[] => {
    const sources = variables.get(name)?.sources;
    return sources?.length === 1 && sources[0].kind === "assignment" ? sources : [];
  };
  const dependencies = ({ expression }: VariableSource): VariableSource[] =>
    expression ? bindings.readsIn(expression).flatMap(({ root }) => soleAssignment(root.name)) : [];
  return findCycle([...variables.keys()].flatMap(soleAssignment), dependencies);
}

/** A depth-first search with its own stack, since a chain of variables can be very long. */
export function findCycle<T>(starts: readonly T[], dependencies: (of: T) => T[]): T[] | undefined {
  const state = new Map<T, "open" | "done">();
  const path: T[] = [];
  const unvisited = [starts.toReversed()];
  while (unvisited.length > 0) {
    const next = unvisited.at(-1)?.pop();
    if (next === undefined) {
      unvisited.pop();
      for (const finished of path.splice(-1)) state.set(finished, "done");
    } else if (state.get(next) === "open") return path.slice(path.indexOf(next));
    else if (!state.has(next)) {
      state.set(next, "open");
      path.push(next);
      unvisited.push(dependencies(next).reverse());
    }
  }
  return undefined;
}
