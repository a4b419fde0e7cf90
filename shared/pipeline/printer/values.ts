import { describeEscapes, parsePlaceholder } from "../../protocol/escapes.ts";
import { sha256 } from "../../protocol/hash.ts";
import { LIMITS } from "../limits.ts";
import {
  Fraction,
  isArray,
  isMap,
  ProbeValue,
  Reference,
  Secret,
  type Value,
} from "../resolver/values/value.ts";

export interface Style {
  /** Whether a string may hold its line breaks as they are. */
  readonly multiline?: boolean;
  /** The text is cut at about this length. Arrays can share members, so a small value can have an enormous text. */
  readonly maxLength?: number;
}

/** A value in manifest syntax. */
export function printValue(value: Value, style: Style = {}): string {
  return new ValuePrinter(style).print(value);
}

/** Single-quoted where it can be. */
export function printString(text: string, multiline = false): string {
  return (multiline ? /'/ : /['\n\t]/).test(text) ? `"${escaped(text)}"` : `'${text}'`;
}

export function printReference(type: string, names: readonly string[]): string {
  return `${type}[${names.map((name) => printString(name)).join(", ")}]`;
}

class ValuePrinter {
  readonly #multiline: boolean;
  #remaining: number;

  constructor({ multiline = false, maxLength = LIMITS.stringLength }: Style) {
    this.#multiline = multiline;
    this.#remaining = maxLength;
  }

  print(value: Value): string {
    if (isArray(value)) return `[${this.#members(value, (item) => this.print(item))}]`;
    if (value instanceof ProbeValue)
      return `probe(${this.#members(value.passed, (item) => this.print(item))})`;
    if (isMap(value)) {
      const entries = this.#members(value, ([key, item]) => `${this.print(key)} => ${this.print(item)}`);
      return value.size === 0 ? "{}" : `{ ${entries} }`;
    }
    const text = printSimple(value, this.#multiline);
    const remaining = this.#remaining;
    this.#remaining -= text.length;
    return text.length > remaining ? `${text.slice(0, Math.max(0, remaining))}…` : text;
  }

  #members<T>(members: Iterable<T>, print: (member: T) => string): string {
    const printed: string[] = [];
    for (const member of members) {
      this.#remaining -= 4;
      if (this.#remaining < 0) return [...printed, "…"].join(", ");
      printed.push(print(member));
    }
    return printed.join(", ");
  }
}

function printSimple(
  value: string | number | boolean | null | Fraction | Reference | Secret | Uint8Array,
  multiline: boolean,
): string {
  if (typeof value === "string") return printString(value, multiline);
  if (typeof value !== "object" || value === null) return String(value ?? "undef");
  if (value instanceof Fraction)
    return Number.isInteger(value.amount) ? value.amount.toFixed(1) : String(value.amount);
  if (value instanceof Reference)
    return printReference(value.type.name, value.name === undefined ? [] : [value.name]);
  return value instanceof Secret
    ? printSecret(value)
    : `/* ${value.length} bytes with the SHA-256 */ '${sha256(value)}'`;
}

function printSecret({ parts }: Secret): string {
  const call = (name: string): string => {
    const { secret, escapes } = parsePlaceholder(name);
    return `secret(${printString(secret)})${escapes.length > 0 ? ` /* ${describeEscapes(escapes)} */` : ""}`;
  };
  const [first] = parts;
  if (parts.length === 1 && typeof first === "object") return call(first.name);
  return `"${parts.map((part) => (typeof part === "string" ? escaped(part) : `\${${call(part.name)}}`)).join("")}"`;
}

function escaped(text: string): string {
  return text
    .replace(/["$\\]/g, "\\$&")
    .replaceAll("\n", "\\n")
    .replaceAll("\t", "\\t");
}
