import type { Span } from "../../../../diagnostics/span.ts";
import { quoted } from "../../../../diagnostics/wording.ts";
import { Secret } from "../../../values/value.ts";
import { JinjaError } from "../error.ts";
import type { JinjaWork } from "./work.ts";

/** A value as Python has it: a bigint is an `int`, a number is a `float`, and lists and dicts can change. */
export type PyValue =
  | null
  | boolean
  | string
  | bigint
  | number
  | PyValue[]
  | Tuple
  | Dict
  | PyObject
  | Undefined
  | Secret;

export type PyKeywords = ReadonlyMap<string, PyValue>;
export type PyFunction = (work: JinjaWork, positional: readonly PyValue[], keywords: PyKeywords) => PyValue;

export class Tuple {
  readonly items: readonly PyValue[];
  /** The items' names, in a named tuple. */
  readonly fields: readonly string[] | undefined;

  constructor(items: readonly PyValue[], fields?: readonly string[]) {
    this.items = items;
    this.fields = fields;
  }
}

/** A function, a macro, a loop, a namespace or an imported template. */
export class PyObject {
  readonly type: string;
  readonly attribute: (name: string) => PyValue | undefined;
  readonly call: PyFunction | undefined;

  constructor(type: string, attribute: PyObject["attribute"], call?: PyFunction) {
    this.type = type;
    this.attribute = attribute;
    this.call = call;
  }
}

export function callable(type: "function" | "method" | "macro", call: PyFunction): PyObject {
  return new PyObject(type, () => undefined, call);
}

/** What a missing variable or key gives. It can be passed on, tested and indexed; any other use is an error. */
export class Undefined {
  /** Without one it is the result of an `if` with no `else`, which acts as an empty value. */
  readonly error: (() => JinjaError) | undefined;

  constructor(error?: () => JinjaError) {
    this.error = error;
  }

  static because(reason: string, span: Span): Undefined {
    return new Undefined(() => new JinjaError(reason, { span }));
  }

  /** Throws, unless it acts as an empty value. */
  use<T>(empty: T): T {
    if (this.error !== undefined) throw this.error();
    return empty;
  }
}

type Hash = string | bigint | number | null;

const MAX_KEY_DEPTH = 8;
const MAX_TUPLE_KEY_LENGTH = 4096;

/** Keys keep their order, and `1`, `1.0` and `True` are one key. */
export class Dict {
  readonly #entries = new Map<Hash, readonly [key: PyValue, value: PyValue]>();
  /** A policy's maps have only strings as keys, so there `ports[80]` finds what YAML wrote as `80:`. */
  readonly #isFromPolicy: boolean;

  constructor(entries: Iterable<readonly [PyValue, PyValue]> = [], isFromPolicy = false) {
    this.#isFromPolicy = isFromPolicy;
    for (const [key, value] of entries) this.set(key, value);
  }

  get size(): number {
    return this.#entries.size;
  }

  get(key: PyValue): PyValue | undefined {
    return this.#entries.get(this.#hash(key))?.[1];
  }

  has(key: PyValue): boolean {
    return this.#entries.has(this.#hash(key));
  }

  set(key: PyValue, value: PyValue): void {
    const hash = this.#hash(key);
    this.#entries.set(hash, [this.#entries.get(hash)?.[0] ?? key, value]);
  }

  delete(key: PyValue): void {
    this.#entries.delete(this.#hash(key));
  }

  entries(work: JinjaWork): (readonly [PyValue, PyValue])[] {
    work.members(this.size * 2);
    return [...this.#entries.values()];
  }

  copy(work: JinjaWork): Dict {
    return new Dict(this.entries(work), this.#isFromPolicy);
  }

  #hash(key: PyValue): Hash {
    const isSpelled = this.#isFromPolicy && typeof key === "bigint" && this.#entries.has(String(key));
    return isSpelled ? String(key) : hashOf(key, 0);
  }
}

function hashOf(key: PyValue, depth: number): Hash {
  // A tuple's hash is a NUL and a bracket, which no string's may start with.
  if (typeof key === "string") return key.startsWith("\0") ? `\0${key}` : key;
  if (typeof key === "boolean" || (typeof key === "number" && Number.isInteger(key))) return BigInt(key);
  if (key === null || typeof key !== "object") return key;
  if (!(key instanceof Tuple) || depth > MAX_KEY_DEPTH)
    throw unsuitable("a string, a number or a tuple as a key", key);
  let hash = "\0(";
  for (const item of key.items) {
    const part = hashOf(item, depth + 1);
    hash += `${typeof part} ${String(part).length} ${part}`;
    if (hash.length > MAX_TUPLE_KEY_LENGTH) throw new JinjaError("this tuple is too long for a key");
  }
  return hash;
}

/** The name of a value's type in Python. */
export function typeName(value: PyValue): string {
  if (value === null) return "NoneType";
  if (typeof value === "string" || value instanceof Secret) return "str";
  if (typeof value === "boolean") return "bool";
  if (typeof value !== "object") return typeof value === "bigint" ? "int" : "float";
  if (Array.isArray(value)) return "list";
  if (value instanceof Undefined) return "AnsibleUndefined";
  if (value instanceof PyObject) return value.type;
  return value instanceof Dict ? "dict" : "tuple";
}

export function described(value: PyValue): string {
  if (value === null) return "None";
  if (typeof value === "string") return `the string ${quoted(value)}`;
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value !== "object") return `the number ${value}`;
  return value instanceof Undefined ? "nothing" : `a ${typeName(value)}`;
}

/** The error for a value that is not what was wanted. One that is undefined or a secret has its own. */
export function unsuitable(wanted: string, value: PyValue): JinjaError {
  if (value instanceof Undefined && value.error !== undefined) return value.error();
  if (value instanceof Secret) return secretError();
  const isMethod = value instanceof PyObject && value.type === "method";
  const suggestion = isMethod
    ? "Call it with (). For a key with a method's name, write map['items']."
    : undefined;
  return new JinjaError(`expected ${wanted}, but got ${described(value)}`, { suggestion });
}

export function secretError(): JinjaError {
  return new JinjaError("a secret can be printed, but not computed with", {
    code: "secret-misuse",
    suggestion: "Only the node knows its value. To test whether one is given, write 'if password'.",
  });
}

/** A secret counts as set. */
export function isTrue(value: PyValue): boolean {
  if (typeof value !== "object" || value === null) return Boolean(value) || Number.isNaN(value);
  if (value instanceof Undefined) return value.use(false);
  if (value instanceof Dict) return value.size > 0;
  return sequenceIn(value)?.length !== 0;
}

/** The items of a list or a tuple. */
export function sequenceIn(value: PyValue): readonly PyValue[] | undefined {
  if (Array.isArray(value)) return value;
  return value instanceof Tuple ? value.items : undefined;
}

/** What a loop over a value yields, as a new list. */
export function itemsOf(value: PyValue, work: JinjaWork): PyValue[] {
  if (value instanceof Dict) return value.entries(work).map(([key]) => key);
  if (value instanceof Undefined) return value.use([]);
  const items = typeof value === "string" ? value : sequenceIn(value);
  if (items === undefined) throw unsuitable("a list, a dict or a string", value);
  work.members(items.length);
  return Array.from<PyValue>(items);
}

export function asString(value: PyValue, work: JinjaWork): string {
  if (typeof value !== "string") throw unsuitable("a string", value);
  return work.read(value);
}

export function asDict(value: PyValue): Dict {
  if (!(value instanceof Dict)) throw unsuitable("a dict", value);
  return value;
}

/** An `int` or a `float`. A boolean is an `int`. */
export function numberIn(value: PyValue): bigint | number | undefined {
  if (typeof value === "boolean") return BigInt(value);
  return typeof value === "bigint" || typeof value === "number" ? value : undefined;
}

export function asNumber(value: PyValue): bigint | number {
  const number = numberIn(value);
  if (number === undefined) throw unsuitable("a number", value);
  return number;
}

export function asInteger(value: PyValue): bigint {
  const number = numberIn(value);
  if (typeof number !== "bigint") throw unsuitable("an integer", value);
  return number;
}

/** An integer that is used as a count or an index. */
export function asCount(value: PyValue): number {
  return Number(asInteger(value));
}

export function pairsOf(dict: Dict, work: JinjaWork): Tuple[] {
  work.members(dict.size * 2);
  return dict.entries(work).map((entry) => new Tuple(entry));
}
