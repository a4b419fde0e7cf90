import { isSecretText, type Secrets, type Text } from "../../protocol/content.ts";
import { UserError } from "../../protocol/errors.ts";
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

function secretValue(name: string, secrets: Secrets): string {
  const value = ownValue(secrets, name);
  if (value === undefined) throw new UserError(`the secret '${name}' was not given`);
  return value;
}
