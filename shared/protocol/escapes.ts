import { isSecretText } from "./content.ts";
import { isJsonObject, type Json } from "./json.ts";
import type { Step } from "./plan.ts";
import { parseProbeKey, type ProbeKey } from "./probe.ts";

/**
 * How text is written between the quotes of another language. Each works character by character, so text that holds
 * a secret can be escaped in parts: the policy's at once, and the secret on the node. Stored plans name these, so
 * none may change, and a new one needs a new capability.
 */
const ESCAPES = {
  shell: (text: string): string => text.replaceAll("'", String.raw`'\''`),
  sql: (text: string): string => text.replaceAll("'", "''"),
  mysql: (text: string): string => text.replace(/['\\]/g, "$&$&"),
  json: doubleQuoted,
  yaml: doubleQuoted,
} as const;

export type Escape = keyof typeof ESCAPES;

/** The capability of an agent that has them, among its `steps`. */
export const ESCAPES_CAPABILITY = "escapes";

/** No secret's name holds it. So an agent that knows no escapes finds no such secret, and never uses a wrong value. */
const SEPARATOR = "|";

/** It also escapes what YAML 1.1 forbids or takes for a line end, so the result is both JSON and YAML. */
function doubleQuoted(text: string): string {
  return JSON.stringify(text)
    .slice(1, -1)
    .replace(
      /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g,
      (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
    );
}

export function isEscape(name: string): name is Escape {
  return Object.hasOwn(ESCAPES, name);
}

/** Undefined if the language cannot hold the text: a shell and SQL have no way to write a NUL. */
export function escapeText(text: string, escape: Escape): string | undefined {
  const escaped = ESCAPES[escape](text);
  return escaped.includes("\0") ? undefined : escaped;
}

/** The name of a placeholder, such as `db|sql|shell`: a secret, and its escapes in the order in which they apply. */
export function parsePlaceholder(name: string): {
  readonly secret: string;
  readonly escapes: readonly string[];
} {
  const [secret = "", ...escapes] = name.split(SEPARATOR);
  return { secret, escapes };
}

export function withEscape(placeholder: string, escape: string): string {
  return placeholder + SEPARATOR + escape;
}

/** As in `escaped for sql, then shell`. */
export function describeEscapes(escapes: readonly string[]): string {
  return `escaped for ${escapes.join(", then ")}`;
}

/** The names of the placeholders with escapes in a step. */
export function escapedInStep({
  stdin,
  env,
  guards = [],
}: Pick<Step, "env" | "guards"> & { stdin?: unknown }): string[] {
  const texts = [stdin, ...Object.values(env ?? {})].filter(isSecretText);
  return [...escapedIn(texts), ...guards.flatMap(({ probe }) => escapedInProbe(probe))];
}

export function escapedInProbe(key: ProbeKey): string[] {
  return key.startsWith("sealed=") && key.includes(SEPARATOR) ? escapedIn(parseProbeKey(key).subject) : [];
}

export function escapedIn(value: Json): string[] {
  if (isSecretText(value))
    return value.$secret.flatMap((part) =>
      typeof part !== "string" && part.name.includes(SEPARATOR) ? part.name : [],
    );
  return Array.isArray(value) || isJsonObject(value) ? Object.values<Json>(value).flatMap(escapedIn) : [];
}
