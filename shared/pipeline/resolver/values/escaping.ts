import { type Escape, escapeText, parsePlaceholder, withEscape } from "../../../protocol/escapes.ts";
import { sha256 } from "../../../protocol/hash.ts";
import { DiagnosticError, overLimit } from "../../diagnostics/error.ts";
import { LIMITS } from "../../limits.ts";
import type { Meter } from "./budget.ts";
import { TextBuilder } from "./text.ts";
import { Secret } from "./value.ts";

/** The dialects that `sql_quote` takes, each with its escape. */
export const SQL_DIALECTS: ReadonlyMap<string, Escape> = new Map([
  ["standard", "sql"],
  ["mysql", "mysql"],
]);

/** Text as a quoted string of another language. Its secrets are escaped on the node, when they are filled in. */
export function quotedText(text: string | Secret, escape: Escape, meter: Meter): string | Secret {
  const mark = escape === "json" || escape === "yaml" ? '"' : "'";
  const quoted = new TextBuilder(meter);
  quoted.add(mark);
  for (const part of typeof text === "string" ? [text] : text.parts)
    quoted.add(
      typeof part === "string"
        ? escapedPart(part, escape, meter)
        : escapedPlaceholder(part.name, escape, meter),
    );
  quoted.add(mark);
  return quoted.finish();
}

function escapedPart(text: string, escape: Escape, { budget, span }: Meter): string {
  budget.spend(text.length, span);
  const escaped = escapeText(text, escape);
  if (escaped !== undefined) return escaped;
  throw new DiagnosticError("invalid-call", `A NUL character cannot be escaped for ${escape}.`, span);
}

function escapedPlaceholder(name: string, escape: Escape, { span }: Meter): Secret {
  if (parsePlaceholder(name).escapes.length >= LIMITS.secretEscapes)
    throw overLimit("A secret is escaped too many times", LIMITS.secretEscapes, span);
  return new Secret([{ name: withEscape(name, escape) }]);
}

/**
 * Data as JSON or YAML, with each secret in it as a double-quoted string. `write` must put the word that `standIn`
 * gives in a secret's place, as a string. It is called twice if there are secrets.
 */
export function serialized(
  write: (standIn: (secret: Secret) => string) => string,
  format: "json" | "yaml",
  meter: Meter,
): string | Secret {
  let hasSecrets = false;
  const rest = write(() => {
    hasSecrets = true;
    return "";
  });
  if (!hasSecrets) return rest;
  // No text holds its own hash, so neither a fact nor data can pose as a secret.
  const word = `s${sha256(rest).slice(0, 32)}x`;
  const secrets: Secret[] = [];
  const pieces = write((secret) => word + (secrets.push(secret) - 1)).split(new RegExp(`"?${word}(\\d+)"?`));
  const text = new TextBuilder(meter);
  pieces.forEach((piece, index) =>
    text.add(index % 2 === 0 ? piece : quotedText(secrets[Number(piece)] ?? "", format, meter)),
  );
  return text.finish();
}
