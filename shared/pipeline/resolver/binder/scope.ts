import type { Block, DefinitionNode, Expression, IfNode, Iteration, Name } from "../../parser/ast.ts";

/** One branch of one `if`. */
export interface BranchStep {
  readonly statement: IfNode;
  readonly branch: number;
}

/** One place that gives a variable its value. */
export interface VariableSource {
  readonly kind: "parameter" | "loop" | "assignment";
  readonly name: Name;
  /** The assigned value, or a parameter's default. */
  readonly expression: Expression | undefined;
  /** The branches that lead to it, outermost first. */
  readonly path: readonly BranchStep[];
}

export interface Variable {
  readonly scope: Scope;
  /** Its index in the frames of its scope. */
  readonly slot: number;
  /** In source order. Several are legal only in different branches. */
  readonly sources: readonly [VariableSource, ...VariableSource[]];
  /** Whether it depends on the conditions that only one of its sources is reached. */
  readonly mayConflict: boolean;
}

/**
 * The variables of a definition's body or of a loop. An `if` opens no scope, and a variable is visible in
 * all of its scope, also above its assignment.
 */
export class Scope {
  readonly outer: Scope | undefined;
  readonly loop: Iteration | undefined;
  readonly variables: ReadonlyMap<string, Variable>;

  private constructor(sources: readonly VariableSource[], outer?: Scope, loop?: Iteration) {
    this.outer = outer;
    this.loop = loop;
    this.variables = variablesOf(this, sources);
  }

  /** The parameters get the first slots. */
  static ofDefinition({ parameters, body }: DefinitionNode): Scope {
    const sources = parameters.map(({ name, defaultValue }): VariableSource => ({
      kind: "parameter",
      name,
      expression: defaultValue,
      path: [],
    }));
    return new Scope(addAssignments(sources, body, []));
  }

  /** The loop's own variables get the first slots. A comprehension has no body. */
  static ofLoop(loop: Iteration, body: Block | undefined, outer: Scope): Scope {
    const sources = loopVariables(loop).map((name): VariableSource => ({
      kind: "loop",
      name,
      expression: undefined,
      path: [],
    }));
    return new Scope(body === undefined ? sources : addAssignments(sources, body, []), outer, loop);
  }

  /** The innermost variable of that name. */
  find(name: string, distance = 0): VariableUse | undefined {
    const variable = this.variables.get(name);
    return variable === undefined
      ? this.outer?.find(name, distance + 1)
      : { kind: "variable", variable, distance };
  }

  visibleNames(): string[] {
    return [...this.variables.keys(), ...(this.outer?.visibleNames() ?? [])];
  }
}

export interface VariableUse {
  readonly kind: "variable";
  readonly variable: Variable;
  /** How many scopes lie between the use and the variable's own. */
  readonly distance: number;
}

export function loopVariables({ key, item }: Iteration): Name[] {
  return key === undefined ? [item] : [key, item];
}

function addAssignments(
  sources: VariableSource[],
  block: Block,
  path: readonly BranchStep[],
): VariableSource[] {
  for (const statement of block.statements) {
    if (statement.kind === "assignment") {
      sources.push({ kind: "assignment", name: statement.name, expression: statement.value, path });
    } else if (statement.kind === "if") {
      statement.branches.forEach(({ body }, branch) =>
        addAssignments(sources, body, [...path, { statement, branch }]),
      );
    }
  }
  return sources;
}

function variablesOf(scope: Scope, all: readonly VariableSource[]): Map<string, Variable> {
  const byName = new Map<string, [VariableSource, ...VariableSource[]]>();
  for (const source of all) {
    const sources = byName.get(source.name.text);
    if (sources === undefined) byName.set(source.name.text, [source]);
    else sources.push(source);
  }
  const variables = new Map<string, Variable>();
  byName.forEach((sources, name) => {
    const mayConflict = sources[0].path.length > 0 && !excludeEachOther(sources);
    variables.set(name, { scope, slot: variables.size, sources, mayConflict });
  });
  return variables;
}

/** Whether each source and the next lie in different branches of the same `if`. */
function excludeEachOther(sources: readonly VariableSource[]): boolean {
  return sources.every((source, index) => {
    const next = sources[index + 1];
    if (next === undefined) return true;
    const fork = source.path.findIndex((step, depth) => step !== next.path[depth]);
    return fork >= 0 && source.path[fork]?.statement === next.path[fork]?.statement;
  });
}
