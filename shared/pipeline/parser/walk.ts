import { constantText, type Expression } from "./ast.ts";

/** The direct subexpressions, in source order. */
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
      return [node.collection, node.condition, node.entryKey, node.value].filter(
        (child) => child !== undefined,
      );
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

/** The strings that an expression spells out, alone or in an array. */
export function stringLiteralsIn(span: Expression): { readonly text: string; readonly span: Expression }[] {
  if (span.kind === "array") return span.items.flatMap(stringLiteralsIn);
  const text = constantText(span);
  return text === undefined ? [] : [{ text, span }];
}
