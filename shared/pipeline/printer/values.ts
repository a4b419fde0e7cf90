import { sha256 } from "../../protocol/hash.ts";
import {
  Fraction,
  isArray,
  isMap,
  ProbeValue,
  Reference,
  Secret,
  type Value,
} from "../resolver/values/value.ts";

/** A value in manifest syntax. */
export function printValue(value: Value): string {
  if (typeof value === "string") return printString(value);
  if (value === null) return "undef";
  if (typeof value !== "object") return String(value);
  if (isArray(value)) return `[${value.map(printValue).join(", ")}]`;
  if (isMap(value)) {
    const entries = [...value].map(([key, item]) => `${printString(key)} => ${printValue(item)}`);
    return entries.length === 0 ? "{}" : `{ ${entries.join(", ")} }`;
  }
  if (value instanceof Fraction)
    return Number.isInteger(value.amount) ? value.amount.toFixed(1) : String(value.amount);
  if (value instanceof Reference)
    return printReference(value.type.name, value.name === undefined ? [] : [value.name]);
  if (value instanceof Secret) return printSecret(value);
  if (value instanceof ProbeValue) return `probe(${value.given.map(printValue).join(", ")})`;
  return `/* ${value.length} bytes, sha256 */ '${sha256(value)}'`;
}

/** Single-quoted where it can be, and on one line. */
export function printString(text: string): string {
  return /['\n\t]/.test(text) ? `"${escaped(text)}"` : `'${text}'`;
}

export function printReference(type: string, names: readonly string[]): string {
  return `${type}[${names.map(printString).join(", ")}]`;
}

function printSecret({ parts }: Secret): string {
  const call = (name: string): string => `secret(${printString(name)})`;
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
