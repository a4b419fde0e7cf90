import type { SecretText, Text } from "../../../protocol/content.ts";
import type { Meter } from "./budget.ts";
import { mismatch } from "./mismatch.ts";
import { amountOf, Secret, typeOf, type Value } from "./value.ts";

const ADVICE: Readonly<Record<string, string>> = {
  undef: "Give it a default with ??.",
  array: "Use join() or to_json().",
  map: "Use to_json() or to_yaml().",
  bytes: "Use to_string().",
};

/** About how many characters a secret's placeholder takes in a plan, besides its name. */
const PLACEHOLDER_LENGTH = 16;

/** The text of a string, number or boolean, or undefined for any other value. */
export function scalarText(value: Value): string | undefined {
  if (typeof value === "string") return value;
  return typeof value === "boolean" ? String(value) : amountOf(value)?.toString();
}

/** Builds a string piece by piece. With a secret among the pieces, the result is one too. */
export class TextBuilder {
  readonly #meter: Meter;
  #parts: SecretText["$secret"][number][] | undefined;
  #text = "";
  #length = 0;

  constructor(meter: Meter) {
    this.#meter = meter;
  }

  add(value: Value, span = this.#meter.span): void {
    const text = scalarText(value);
    if (text !== undefined) this.#append(text);
    else if (value instanceof Secret) for (const part of value.parts) this.#addPart(part);
    else throw mismatch("Text is made of strings, numbers and booleans", value, span, ADVICE[typeOf(value)]);
  }

  finish(): string | Secret {
    if (this.#parts === undefined) return this.#text;
    return new Secret(this.#text === "" ? this.#parts : [...this.#parts, this.#text]);
  }

  #append(text: string): void {
    this.#charge(text.length);
    this.#text += text;
  }

  #addPart(part: SecretText["$secret"][number]): void {
    if (typeof part === "string") return this.#append(part);
    this.#charge(part.name.length + PLACEHOLDER_LENGTH);
    this.#parts ??= [];
    if (this.#text !== "") this.#parts.push(this.#text);
    this.#parts.push(part);
    this.#text = "";
  }

  #charge(length: number): void {
    const { budget, span } = this.#meter;
    this.#length += length;
    budget.allow(this.#length, span);
    budget.read(length, span);
  }
}

export function wireText(text: string | Secret): Text {
  return typeof text === "string" ? text : { $secret: text.parts };
}

/** Decodes UTF-8 and keeps a byte order mark. Undefined if the bytes are not valid. */
export function utf8Text(bytes: Uint8Array): string | undefined {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return undefined;
  }
}
