import { isSecretText, type Secrets, type Text } from "../../protocol/content.ts";
import { UserError } from "../../protocol/errors.ts";
import { escapeText, isEscape, parsePlaceholder, withEscape } from "../../protocol/escapes.ts";
import { isJsonObject, type Json, ownValue } from "../../protocol/json.ts";

export function fillText(text: Text, secrets: Secrets): string {
  if (typeof text === "string") return text;
  return text.$secret
    .map((part) => (typeof part === "string" ? part : secretValue(part.name, secrets)))
    .join("");
}

export function fillJson(value: Json, secrets: Secrets): Json {
  if (isSecretText(value)) return fillText(value, secrets);
  if (Array.isArray(value)) return value.map((member: Json) => fillJson(member, secrets));
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, fillJson(member, secrets)]));
}

function secretValue(placeholder: string, secrets: Secrets): string {
  const { secret, escapes } = parsePlaceholder(placeholder);
  const value = ownValue(secrets, secret);
  if (value === undefined) throw new UserError(`the secret '${secret}' was not given`);
  return escapes.reduce((text, escape) => {
    if (!isEscape(escape)) throw new UserError(`this version of Mosa cannot escape a secret for ${escape}`);
    const escaped = escapeText(text, escape);
    if (escaped === undefined)
      throw new UserError(`the secret '${secret}' holds a NUL, which cannot be escaped for ${escape}`);
    return escaped;
  }, value);
}

/** The secrets, and what these placeholders make of them after each escape: a shell that undoes the last shows the one before. */
export function withEscapedForms(secrets: Secrets, placeholders: Iterable<string>): Secrets {
  const forms = new Map<string, string>();
  for (const placeholder of placeholders) {
    const { secret, escapes } = parsePlaceholder(placeholder);
    let name = secret;
    let text = ownValue(secrets, secret);
    for (const escape of escapes) {
      name = withEscape(name, escape);
      text = text !== undefined && isEscape(escape) ? escapeText(text, escape) : undefined;
      if (text !== undefined) forms.set(name, text);
    }
  }
  return forms.size === 0 ? secrets : { ...secrets, ...Object.fromEntries(forms) };
}
