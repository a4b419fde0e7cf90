import type { Secrets } from "../../protocol/content.ts";
import { isJsonObject, type Json } from "../../protocol/json.ts";

const REDACTED = "[redacted]";

/** A shorter line of a secret, such as a lone brace, says nothing and would redact unrelated text. */
const MIN_FRAGMENT = 8;

/** Takes secrets out of text: as they are, trimmed, line by line, and as JSON, URLs and base64 spell them. */
export class Redactor {
  private readonly forms: readonly string[];
  private readonly pattern: RegExp | undefined;

  constructor(secrets: Secrets) {
    const forms = new Set(Object.values(secrets).flatMap(formsOf));
    forms.delete("");
    this.forms = [...forms].sort((a, b) => b.length - a.length);
    const alternatives = this.forms.map((form) => form.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"));
    this.pattern = forms.size === 0 ? undefined : new RegExp(alternatives.join("|"), "g");
  }

  text(text: string): string {
    return this.pattern ? text.replace(this.pattern, REDACTED) : text;
  }

  json(value: Json): Json {
    if (typeof value === "string") return this.text(value);
    if (typeof value === "number" && this.forms.includes(String(value))) return REDACTED;
    if (Array.isArray(value)) return value.map((member: Json) => this.json(member));
    if (!isJsonObject(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, member]) => [this.text(key), this.json(member)]),
    );
  }

  /** For a stream: gives what is safe to show now, and holds back an end that may be the start of a secret. */
  split(text: string): { safe: string; held: string } {
    if (this.pattern === undefined) return { safe: text, held: "" };
    let cut = this.unfinishedFrom(text, 0);
    for (const { index, 0: found } of text.matchAll(this.pattern)) {
      if (index >= cut) break;
      if (index + found.length > cut) cut = this.unfinishedFrom(text, index + found.length);
    }
    return { safe: this.text(text.slice(0, cut)), held: text.slice(cut) };
  }

  private unfinishedFrom(text: string, from: number): number {
    const longest = this.forms[0]?.length ?? 0;
    for (let index = Math.max(from, text.length - longest + 1); index < text.length; index++) {
      const end = text.slice(index);
      if (this.forms.some((form) => form.length > end.length && form.startsWith(end))) return index;
    }
    return text.length;
  }
}

function formsOf(secret: string): string[] {
  const bytes = Buffer.from(secret);
  const derived = [
    ...secret.split("\n").map((line) => line.trim()),
    JSON.stringify(secret).slice(1, -1),
    encodeURIComponent(bytes.toString()),
    bytes.toString("base64"),
  ];
  return [secret.trim(), ...derived.filter((form) => form.length >= MIN_FRAGMENT)];
}
