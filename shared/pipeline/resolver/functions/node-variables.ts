/** A variable that every scope has, and none may assign. It holds one input as a whole. */
export interface NodeVariable {
  readonly kind: "node";
  readonly input: "facts" | "configuration";
}

export const NODE_VARIABLES: ReadonlyMap<string, NodeVariable> = new Map([
  ["facts", { kind: "node", input: "facts" }],
  ["node", { kind: "node", input: "configuration" }],
]);
