import type { Diagnostic } from "../../protocol/diagnostic.ts";
import { outcomeOf } from "../diagnostics/error.ts";
import { textOf } from "../diagnostics/span.ts";
import { Graph } from "../order/graph.ts";
import { sortVertices } from "../order/sort.ts";
import type { ParameterNode } from "../parser/ast.ts";
import { UnknownValue } from "../resolver/values/unknown.ts";
import { isClass } from "../resolver/declaration.ts";
import type { CompiledPolicy } from "../resolver/policy/compiled-policy.ts";
import type { Definition } from "../resolver/policy/definition.ts";
import { evaluateRoots } from "../resolver/resolve.ts";
import type { NodeReader } from "../resolver/evaluator/node-data.ts";
import type { Budget } from "../resolver/values/budget.ts";

/** Which of a class's parameters a trial takes as unknown, when no argument fills them. */
export type ParameterTest = (parameter: ParameterNode) => boolean;

function unknown(): never {
  throw new UnknownValue();
}

const NO_NODE: NodeReader = {
  facts: unknown,
  fact: unknown,
  node: unknown,
  name: unknown,
  environment: unknown,
  classSettings: () => undefined,
};

/**
 * Runs each node block, and each class that none of them reaches, for a node of which nothing is known.
 * A statement that asks is passed over, so what goes wrong here goes wrong on every such node.
 */
export function* trials(
  policy: CompiledPolicy,
  isUnknown: ParameterTest,
  budget: () => Budget,
): Generator<Diagnostic> {
  const { own } = policy.definitions;
  const reached = new Set<Definition>();
  const blocks = own.filter(({ node }) => node.form === "node");
  for (const root of [...blocks, ...own.filter(({ node }) => node.form === "class")]) {
    if (reached.has(root)) continue;
    const roots =
      root.node.form === "node" ? { block: root, runList: [] } : { block: undefined, runList: [() => root] };
    const evaluator = evaluateRoots(policy, roots, {
      given: NO_NODE,
      budget: budget(),
      peers: unknown,
      isUnknown,
    });
    for (const declaration of evaluator.registry.all)
      if (isClass(declaration)) reached.add(declaration.definition);
    // Beside other blocks, a default that only fails is how a policy turns strangers away.
    const rejectsOtherNodes = textOf(root.node.names[0]) === "default" && blocks.length > 1;
    yield* evaluator.diagnostics.all.filter(
      ({ code, notes }) => !(rejectsOtherNodes && code === "fail" && notes === undefined),
    );
    if (!evaluator.diagnostics.failed)
      yield* outcomeOf(() =>
        sortVertices(new Graph(evaluator.registry.all, evaluator.relationships.resolved).vertices),
      ).diagnostics;
  }
}
