/** Every diagnostic's code. Tools match on these, so one is never renamed or given another meaning. */
export const CODES = [
  // Reading
  "encoding",
  "syntax",
  "unexpected-character",
  "unterminated",
  "invalid-number",
  "invalid-setting",
  // Modules
  "missing-module",
  "invalid-lock",
  // Definitions
  "duplicate-definition",
  "invalid-definition",
  "no-matching-node",
  "ambiguous-node",
  // Declarations
  "unknown-type",
  "unknown-class",
  "unknown-argument",
  "missing-argument",
  "duplicate-argument",
  "invalid-argument",
  "invalid-name",
  "duplicate-declaration",
  "contradiction",
  "class-in-define",
  // Variables and expressions
  "undefined-variable",
  "duplicate-variable",
  "variable-cycle",
  "type-mismatch",
  "missing-key",
  "duplicate-key",
  "arithmetic",
  // Functions
  "unknown-function",
  "invalid-call",
  "invalid-pattern",
  "invalid-path",
  "missing-file",
  "invalid-data",
  "ambiguous-data",
  "unused-data",
  "template",
  "secret-misuse",
  "too-few-nodes",
  "fail",
  "warn",
  // Order
  "undeclared-target",
  "order-cycle",
  // The ledger
  "lost-ledger",
  // A policy's tests
  "invalid-test",
  "failed-test",
  // Limits
  "limit",
] as const;

export type Code = (typeof CODES)[number];
