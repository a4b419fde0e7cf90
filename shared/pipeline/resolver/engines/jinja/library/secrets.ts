import { parsePlaceholder } from "../../../../../protocol/escapes.ts";
import { sha256 } from "../../../../../protocol/hash.ts";
import { serialized } from "../../../values/escaping.ts";
import { Secret } from "../../../values/value.ts";
import { concatenated } from "../python/text.ts";
import { Dict, type PyFunction, type PyValue, secretError, sequenceIn } from "../python/values.ts";
import type { JinjaWork } from "../python/work.ts";

/** Writes data as JSON or YAML, with each secret in it as a double-quoted string. */
export function writtenWithSecrets(
  data: PyValue,
  format: "json" | "yaml",
  write: (data: PyValue) => string,
  work: JinjaWork,
): string | Secret {
  return serialized((standIn) => write(withStandIns(data, standIn, work)), format, work);
}

function withStandIns(value: PyValue, standIn: (secret: Secret) => string, work: JinjaWork): PyValue {
  if (value instanceof Secret) return standIn(value);
  const inner = (item: PyValue): PyValue => work.nested(() => withStandIns(item, standIn, work));
  if (value instanceof Dict) return new Dict(value.entries(work).map(([key, item]) => [key, inner(item)]));
  const items = sequenceIn(value);
  work.spend(items?.length ?? 0);
  return items?.map(inner) ?? value;
}

/**
 * Lets a filter that only moves whitespace take JSON or YAML with secrets in it, as in `to_nice_yaml | indent`.
 * There a secret is on one line and between quotes, so the result does not depend on its value.
 */
export function aroundSecrets(filter: PyFunction): PyFunction {
  return (work, positional, keywords) => {
    const [subject, ...rest] = positional;
    if (!(subject instanceof Secret)) return filter(work, positional, keywords);
    const placeholders = subject.parts.filter((part) => typeof part !== "string");
    if (
      !placeholders.every(({ name }) =>
        parsePlaceholder(name).escapes.some((each) => each === "json" || each === "yaml"),
      )
    )
      throw secretError();
    // No text holds its own hash, so none can pose as a secret.
    const word = `<${sha256(work.read(JSON.stringify(subject.parts)))}>`;
    const text = concatenated(
      subject.parts.map((part) => (typeof part === "string" ? part : word)),
      "",
      work,
    );
    const pieces = (filter(work, [text, ...rest], keywords) as string).split(word);
    // An argument, such as the characters to trim, has eaten into a secret.
    if (pieces.length !== placeholders.length + 1) throw secretError();
    const withSecret = (piece: string, index: number): PyValue[] =>
      index < placeholders.length ? [piece, new Secret(placeholders.slice(index, index + 1))] : [piece];
    return concatenated(pieces.flatMap(withSecret), "", work);
  };
}
