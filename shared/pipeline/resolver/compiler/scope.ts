import { DiagnosticError, overLimit } from "../../diagnostics/error.ts";
import type { Span } from "../../diagnostics/span.ts";
import { didYouMean } from "../../diagnostics/wording.ts";
import { LIMITS } from "../../limits.ts";
import type { Block, IfNode, DefinitionNode, Expression, Iteration, Name } from "../../parser/ast.ts";
import type { Budget } from "../values/budget.ts";
import type { Value } from "../values/value.ts";
import { UnknownValue } from "../values/unknown.ts";

export const GIVEN = ["facts", "node"];

/** One branch of one `if`. */
export interface BranchStep {
  readonly statement: IfNode;
  readonly branch: number;
}

/** One place that gives a variable its value. */
export interface VariableSource {
  readonly name: Name;
  /** None for a loop's variable, or a parameter with no default: those are filled from outside. */
  readonly expression: Expression | undefined;
  /** By a statement, and not as a parameter or by a loop. */
  readonly assigned: boolean;
  /** The branches that must be taken to get there. */
  readonly path: readonly BranchStep[];
}

export interface Variable {
  readonly slot: number;
  readonly sources: [VariableSource, ...VariableSource[]];
  /** Its value, from the point on where compiling has found that to be a constant. */
  known: Value | undefined;
}

/** What a scope needs of the frames that hold its variables' values. */
export interface Holder {
  /** A slot is undefined until its variable is assigned. */
  readonly slots: (Value | undefined)[];
  readonly evaluation: Forcing;
}

export interface Forcing {
  readonly budget: Budget;
  /** The variables being worked out ahead of their turn, outermost first. */
  readonly awaited: { readonly frame: Holder; readonly name: Name }[];
  /** The class parameters whose values are not known. */
  readonly unknownParameters: ReadonlySet<Name>;
}

/** The variables of a body or loop, each with a slot in its frames. */
export class Scope<Frame extends Holder = Holder> {
  readonly outer: Scope<Frame> | undefined;
  readonly loop: Iteration | undefined;
  readonly variables = new Map<string, Variable>();
  /** The compiled expression of each source, by its name. It is what any statement may need ahead of its turn. */
  readonly values = new Map<Name, (frame: Frame) => Value>();
  /** For each `if`, the index of the branch that it takes. */
  readonly choices = new Map<IfNode, (frame: Frame) => number | undefined>();

  /** Whether all that was compiled in it follows from its parameters, and comes to execs of its own. */
  selfContained = true;

  private constructor(outer?: Scope<Frame>, loop?: Iteration) {
    this.outer = outer;
    this.loop = loop;
  }

  /** The scope of a definition's body. Its parameters have the first slots. */
  static of<Frame extends Holder>({ parameters, body }: DefinitionNode): Scope<Frame> {
    const scope = new Scope<Frame>();
    for (const { name, defaultValue } of parameters)
      scope.#add({ name, expression: defaultValue, assigned: false, path: [] });
    scope.#collect(body, []);
    return scope;
  }

  /** The scope of a loop in this one. The loop's variables have the first slots. */
  within(loop: Iteration, body?: Block): Scope<Frame> {
    const scope = new Scope(this, loop);
    for (const name of [loop.key ?? [], loop.item].flat())
      scope.#add({ name, expression: undefined, assigned: false, path: [] });
    if (body !== undefined) scope.#collect(body, []);
    return scope;
  }

  reachOut(): void {
    this.selfContained = false;
    this.outer?.reachOut();
  }

  /** A variable, the scope that has it, and how many scopes out that is. */
  find(name: string, hops = 0): { variable: Variable; scope: Scope<Frame>; hops: number } | undefined {
    const variable = this.variables.get(name);
    return variable === undefined ? this.outer?.find(name, hops + 1) : { variable, scope: this, hops };
  }

  undefinedVariable(name: string, span: Span): DiagnosticError {
    const suggestion = didYouMean(name, [...this.#names(), ...GIVEN], (near) => `$${near}`);
    const { text } = span.file;
    const quotesBefore = text.slice(text.lastIndexOf("\n", span.start) + 1, span.start).split('"').length - 1;
    const inString =
      quotesBefore % 2 === 1 || /^[A-Z_]+$/.test(name)
        ? `To leave it to a shell, write \\$${name} or use single quotes.`
        : undefined;
    return new DiagnosticError("undefined-variable", `$${name} is not defined.`, span, {
      suggestion: suggestion ?? inString,
    });
  }

  /** Works out a variable that is read before its assignment has run. */
  force(variable: Variable, frame: Frame, use: Span): Value {
    const [{ name }] = variable.sources;
    const { awaited, unknownParameters } = frame.evaluation;
    if (unknownParameters.has(name)) throw new UnknownValue();
    const first = awaited.findIndex((other) => other.frame === frame && other.name === name);
    if (first >= 0) throw variableCycle(awaited.slice(first).map((other) => other.name));
    if (awaited.length >= LIMITS.variableDepth) {
      throw overLimit("Too many variables wait for ones assigned further down", LIMITS.variableDepth, use);
    }
    frame.evaluation.budget.spend(variable.sources.length + awaited.length, use);
    awaited.push({ frame, name });
    try {
      const evaluate = this.values.get(this.activeSource(variable, frame, use).name);
      return (frame.slots[variable.slot] = evaluate?.(frame) ?? null);
    } finally {
      awaited.pop();
    }
  }

  /** The one source that the conditions lead to. */
  activeSource({ sources }: Variable, frame: Frame, use: Span): VariableSource {
    const [active, again] = sources.filter(({ path }) =>
      path.every(({ statement, branch }) => this.choices.get(statement)?.(frame) === branch),
    );
    if (active !== undefined && again !== undefined) throw assignedTwice(active.name, again.name);
    if (active !== undefined) return active;
    const notes = sources.map(({ name }) => ({
      message: "assigned here, in a branch that is not taken",
      span: name,
    }));
    throw new DiagnosticError("undefined-variable", `$${sources[0].name.text} is not defined.`, use, {
      notes,
    });
  }

  #names(): string[] {
    return [...this.variables.keys(), ...(this.outer === undefined ? [] : this.outer.#names())];
  }

  #collect({ statements }: Block, path: readonly BranchStep[]): void {
    for (const statement of statements) {
      if (statement.kind === "assignment")
        this.#add({ name: statement.name, expression: statement.value, assigned: true, path });
      if (statement.kind !== "if") continue;
      for (const [branch, { body }] of statement.branches.entries())
        this.#collect(body, [...path, { statement, branch }]);
    }
  }

  #add(source: VariableSource): void {
    const known = this.variables.get(source.name.text);
    if (known !== undefined) known.sources.push(source);
    else
      this.variables.set(source.name.text, {
        slot: this.variables.size,
        sources: [source],
        known: undefined,
      });
  }
}

/** Whether each of a variable's sources lies in another branch than the next, so that no two can both run. */
export function sourcesExcludeEachOther({ sources }: Variable): boolean {
  return sources.every((source, index) => {
    const next = sources[index + 1];
    if (next === undefined) return true;
    const fork = source.path.findIndex((turn, depth) => turn !== next.path[depth]);
    return fork >= 0 && source.path[fork]?.statement === next.path[fork]?.statement;
  });
}

export function assignedTwice(first: Name, again: Name): DiagnosticError {
  return new DiagnosticError("duplicate-variable", `$${again.text} is assigned twice.`, again, {
    notes: [{ message: "it first gets a value here", span: first }],
    suggestion: "A variable has one value. Use another name, or assign it once in each branch of an if.",
  });
}

export function assignsGiven(name: Name): DiagnosticError {
  return new DiagnosticError("duplicate-variable", `$${name.text} is given, and cannot be assigned.`, name);
}

export function variableCycle(cycle: readonly Name[]): DiagnosticError {
  const earliest = cycle.reduce(
    (best, name, index) => (name.start < (cycle[best]?.start ?? 0) ? index : best),
    0,
  );
  const names = [...cycle.slice(earliest), ...cycle.slice(0, earliest)];
  const path = [...names, ...names.slice(0, 1)].map(({ text }) => `$${text}`).join(" → ");
  const notes = names.slice(1).map((name) => ({ message: `$${name.text} is assigned here`, span: name }));
  return new DiagnosticError("variable-cycle", `A variable depends on itself: ${path}.`, names[0], { notes });
}
