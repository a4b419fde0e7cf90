import { quoted } from "../../../diagnostics/wording.ts";
import type { Meter } from "../../values/budget.ts";
import { secretMisuse } from "../../values/mismatch.ts";
import type { Secret } from "../../values/value.ts";
import { type TemplateSpan, TemplateError } from "./error.ts";

/** A map inside a template. Its keys are its own properties, and it refuses to become `[object Object]`. */
export class TemplateMap {
  [Symbol.toPrimitive](): never {
    const suggestion = "Name one of its keys, or use the filter json.";
    throw new TemplateError("a map is used as text or as a number", { suggestion });
  }
}

/** What the secrets of one rendering share. */
export interface TemplateSecrets {
  readonly meter: Meter;
  /** Whether the edition lets a template escape, join and capture them. */
  readonly escapable: boolean;
  /** Whether the template was passed any. */
  passed: boolean;
  /** Set while the filter `json` writes. */
  standIn: ((secret: Secret) => string) | undefined;
}

/** A secret inside a template. Every use throws but printing it, and those in escapes.ts. */
export class SecretPlaceholder {
  readonly #secret: Secret;
  readonly #shared: TemplateSecrets;

  constructor(secret: Secret, shared: TemplateSecrets) {
    this.#secret = secret;
    this.#shared = shared;
  }

  open(): Secret {
    return this.#secret;
  }

  refuse(): never {
    const { escapable, meter } = this.#shared;
    const message = escapable
      ? "A template can print or capture a secret, and its only filters are append, prepend, default, json, yaml, quote and sql_quote."
      : "A template can print a secret, but not filter, capture or compare it.";
    throw secretMisuse(message, meter.span);
  }

  get size(): never {
    return this.refuse();
  }

  get length(): never {
    return this.refuse();
  }

  // Liquid turns a value into text or JSON, and compares it, through these.
  readonly [Symbol.toPrimitive] = (): never => this.refuse();
  readonly toJSON = (): string => this.#shared.standIn?.(this.#secret) ?? this.refuse();
  readonly equals = (): never => this.refuse();
  readonly gt = (): never => this.refuse();
  readonly geq = (): never => this.refuse();
  readonly lt = (): never => this.refuse();
  readonly leq = (): never => this.refuse();
}

const DECIMAL = /^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/i;

/** A number, or a string that spells one, as `capture` and `split` give. */
export function numberIn(value: unknown): number | undefined {
  if (typeof value === "number") return value;
  return typeof value === "string" && DECIMAL.test(value.trim()) ? Number(value) : undefined;
}

/** The error for a value that does not suit `user`, which is a filter, an operator or a tag. */
export function unsuitable(user: string, wanted: string, value: unknown, at?: TemplateSpan): TemplateError {
  if (value instanceof SecretPlaceholder) value.refuse();
  const suggestion =
    value === null || value === undefined ? "Give it a value with the filter default." : undefined;
  return new TemplateError(`${user} takes ${wanted}, not ${described(value)}`, { at, suggestion });
}

/** `map` gives an undefined member for an item that lacks its key. Like a variable, that can be tested but not printed. */
export function refuseGaps(value: unknown): void {
  const gap = Array.isArray(value) ? value.indexOf(undefined) : -1;
  if (gap < 0) return;
  const suggestion = "Check the key's spelling, or leave such items out with the filter compact.";
  throw new TemplateError(`item ${gap + 1} lacks the key that map asked for`, { suggestion });
}

function described(value: unknown): string {
  if (typeof value === "string") return `the string ${quoted(value)}`;
  if (typeof value === "number" || typeof value === "boolean") return `the ${typeof value} ${value}`;
  if (value === null || value === undefined) return "nil";
  return Array.isArray(value) ? "an array" : "a map";
}

export function sizeOf(value: unknown): number {
  return typeof value === "string" || Array.isArray(value) ? value.length : 0;
}
