import type { Block, Expression, Statement } from "./ast.ts";

/** The expressions directly inside one, in source order. */
export function childrenOf(node: Expression): readonly Expression[] {
  switch (node.kind) {
    case "literal":
    case "decimal":
    case "variable":
      return [];
    case "interpolation":
      return node.parts;
    case "array":
      return node.items;
    case "map":
      return node.entries.flatMap(({ key, value }) => [key, value]);
    case "comprehension":
      return node.condition === undefined
        ? [node.collection, node.value]
        : [node.collection, node.condition, node.value];
    case "reference":
      return node.names;
    case "call":
      return node.arguments;
    case "access":
      return [node.target, node.key];
    case "unary":
      return [node.operand];
    case "binary":
      return [node.left, node.right];
    case "ternary":
      return [node.condition, node.chosen, node.otherwise];
    case "group":
      return [node.inner];
  }
}

/** Every statement of a block, those in its branches and loops included. */
export function* statementsIn({ statements }: Block): Generator<Statement> {
  for (const statement of statements) {
    yield statement;
    if (statement.kind === "for") yield* statementsIn(statement.body);
    if (statement.kind === "if") for (const { body } of statement.branches) yield* statementsIn(body);
  }
}

/** Each read of a variable from outside an expression, with the keys that follow it, as in `$facts.os.id`. */
export function readsIn(node: Expression): { readonly name: string; readonly path: Expression }[] {
  const name = rootOf(node);
  if (name !== undefined) return [{ name, path: node }];
  if (node.kind !== "comprehension") return childrenOf(node).flatMap(readsIn);
  const inside = childrenOf(node).slice(1).flatMap(readsIn);
  return [
    ...readsIn(node.collection),
    ...inside.filter((read) => read.name !== node.item.text && read.name !== node.key?.text),
  ];
}

function rootOf(node: Expression): string | undefined {
  if (node.kind === "variable") return node.name;
  return node.kind === "access" && node.key.kind === "literal" ? rootOf(node.target) : undefined;
}
