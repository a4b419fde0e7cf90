import type { SecretText } from "../../../protocol/content.ts";
import type { JsonObject } from "../../../protocol/json.ts";
import type { ProbeKey } from "../../../protocol/probe.ts";
import type { TypeName } from "../../parser/ast.ts";

/** `undef` is null, and a JavaScript number is always a safe integer. Values never change. */
export type Value =
  | string
  | number
  | boolean
  | null
  | Fraction
  | readonly Value[]
  | ValueMap
  | Reference
  | Uint8Array
  | Secret
  | ProbeValue;

export type ValueMap = ReadonlyMap<string, Value>;

/** A number of the floating-point kind, even if it is whole: `7.0 / 2` is 3.5. */
export class Fraction {
  readonly amount: number;

  constructor(amount: number) {
    this.amount = amount;
  }
}

/** Identifies a type. A policy's `file` and the library's are different types, with one name and two keys. */
export interface TypeIdentity {
  readonly name: string;
  readonly key: string;
}

export class Reference {
  readonly type: TypeIdentity;
  /** Undefined for every declaration of the type. */
  readonly name: string | undefined;

  constructor(type: TypeIdentity, name: string | undefined) {
    this.type = type;
    this.name = name;
  }
}

/** Text with placeholders for secrets. It is a class so that no string, map or fact can be mistaken for one. */
export class Secret {
  readonly parts: SecretText["$secret"];

  constructor(parts: SecretText["$secret"]) {
    this.parts = parts;
  }
}

/** A probe and the fields that it is expected to observe, as a guard carries them. */
export interface Expectation {
  readonly probe: ProbeKey;
  readonly expected: JsonObject;
}

export class ProbeValue {
  readonly expectation: Expectation;
  /** The arguments of `probe()`, for printing. */
  readonly passed: readonly Value[];

  constructor(expectation: Expectation, passed: readonly Value[]) {
    this.expectation = expectation;
    this.passed = passed;
  }
}

export function isArray(value: Value): value is readonly Value[] {
  return Array.isArray(value);
}

export function isMap(value: Value): value is ValueMap {
  return value instanceof Map;
}

export function amountOf(value: Value): number | undefined {
  if (typeof value === "number") return value;
  return value instanceof Fraction ? value.amount : undefined;
}

export function typeOf(value: Value): TypeName {
  if (typeof value === "string") return "string";
  if (typeof value === "boolean") return "boolean";
  if (typeof value === "number") return "number";
  if (value === null) return "undef";
  if (isArray(value)) return "array";
  if (isMap(value)) return "map";
  if (value instanceof ProbeValue) return "probe";
  if (value instanceof Reference) return "reference";
  if (value instanceof Fraction) return "number";
  return value instanceof Secret ? "secret" : "bytes";
}
