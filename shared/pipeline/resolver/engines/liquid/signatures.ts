import { toValue } from "liquidjs";
import { TemplateError } from "./error.ts";
import { numberIn, refuseGaps, unsuitable } from "./values.ts";

/**
 * What a filter takes in one position.
 *
 * - `comparand`: any value, and `empty` or `blank` with the meaning that they have after `==`.
 * - `term`: a number, or `nil` where that can only mean "nothing more", as 0.
 * - `printed`: any value but an array in which `map` has left a gap.
 * - `path`, `expression`: a string that Liquid parses.
 */
export type OperandKind =
  | "value"
  | "printed"
  | "comparand"
  | "number"
  | "term"
  | "divisor"
  | "sequence"
  | "path"
  | "expression";

export interface FilterSignature {
  /** The input first, then the arguments. */
  readonly operands: readonly OperandKind[];
  /** How many arguments must be given. */
  readonly required: number;
  /** The one argument that may be written `name: value`. */
  readonly named?: string;
}

/** Liquid ignores an argument too many, and takes what is no number for 0. A filter that is not here takes no argument. */
const FAMILIES: readonly (readonly [names: string, FilterSignature])[] = [
  ["abs ceil floor", { operands: ["number"], required: 0 }],
  ["plus", { operands: ["term", "term"], required: 1 }],
  ["minus", { operands: ["number", "term"], required: 1 }],
  ["at_least", { operands: ["term", "term"], required: 1 }],
  ["times at_most", { operands: ["number", "number"], required: 1 }],
  ["divided_by", { operands: ["number", "divisor", "value"], required: 1 }],
  ["modulo", { operands: ["number", "divisor"], required: 1 }],
  ["round", { operands: ["number", "term"], required: 0 }],
  ["first last", { operands: ["sequence"], required: 0 }],
  ["slice", { operands: ["value", "number", "number"], required: 1 }],
  ["truncate truncatewords", { operands: ["value", "number", "value"], required: 0 }],
  ["default", { operands: ["value", "value"], required: 0, named: "allow_false" }],
  [
    "append prepend remove remove_first remove_last split hmac_sha256 map concat push unshift",
    { operands: ["value", "value"], required: 1 },
  ],
  [
    "strip lstrip rstrip sql_quote sort sort_natural sum number_of_words",
    { operands: ["value", "value"], required: 0 },
  ],
  ["join json jsonify inspect array_to_sentence_string", { operands: ["printed", "value"], required: 0 }],
  ["quote", { operands: ["printed"], required: 0 }],
  ["replace replace_first replace_last", { operands: ["value", "value", "value"], required: 1 }],
  ["slugify", { operands: ["value", "value", "value"], required: 0 }],
  ["group_by", { operands: ["value", "path"], required: 1 }],
  ["where reject has find find_index", { operands: ["value", "path", "comparand"], required: 1 }],
  [
    "where_exp reject_exp has_exp find_exp find_index_exp group_by_exp",
    { operands: ["value", "value", "expression"], required: 2 },
  ],
];

const SIGNATURES: ReadonlyMap<string, FilterSignature> = new Map(
  FAMILIES.flatMap(([names, signature]) => names.split(" ").map((name) => [name, signature] as const)),
);

export function signatureOf(filter: string): FilterSignature {
  return SIGNATURES.get(filter) ?? { operands: ["value"], required: 0 };
}

/** The value as the filter is to get it. Throws if it is not of the kind. */
export function operandOf(filter: string, kind: OperandKind, passed: unknown): unknown {
  if (kind === "comparand") return passed;
  // Liquid's `nil` is an object, which filters would print as one.
  const value: unknown = toValue(passed) ?? null;
  if (kind === "sequence" && value !== null && typeof value !== "string" && !Array.isArray(value))
    throw unsuitable(filter, "an array or a string", value);
  if (kind === "printed") refuseGaps(value);
  if (kind !== "number" && kind !== "term" && kind !== "divisor") return value;
  const number = numberIn(kind === "term" ? (value ?? 0) : value);
  if (number === undefined) throw unsuitable(filter, "numbers", value);
  if (kind === "divisor" && number === 0) throw new TemplateError(`${filter} divides by zero`);
  return number;
}
