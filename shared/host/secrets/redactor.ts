import type { Secrets } from "../../protocol/content.ts";
import { isJsonObject, type Json } from "../../protocol/json.ts";
import type { Fingerprints, TextRange } from "../sensitive/fingerprints.ts";

export const REDACTED = "[redacted]";

/** A shorter line of a secret, such as a lone brace, says nothing and would redact unrelated text. */
const MIN_FRAGMENT = 8;

/** Takes secrets out of text: as they are, trimmed, line by line, and as JSON, URLs and base64 spell them. */
export class Redactor {
  private readonly forms: readonly string[];
  private readonly pattern: RegExp | undefined;

  /** `earlier` are the secrets whose values are no longer at hand. */
  constructor(
    secrets: Secrets,
    private readonly earlier?: Fingerprints,
  ) {
    const forms = new Set(Object.values(secrets).flatMap(formsOf));
    forms.delete("");
    this.forms = [...forms].sort((a, b) => b.length - a.length);
    const alternatives = this.forms.map((form) => form.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"));
    this.pattern = forms.size === 0 ? undefined : new RegExp(alternatives.join("|"), "g");
  }

  text(text: string): string {
    const current = this.pattern ? text.replace(this.pattern, REDACTED) : text;
    const ranges = this.earlier?.find(current) ?? [];
    const kept = ranges.map(({ start }, index) => current.slice(ranges[index - 1]?.end ?? 0, start));
    return [...kept, current.slice(ranges.at(-1)?.end ?? 0)].join(REDACTED);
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
    let cut = Math.min(this.cutFor(text), this.earlier?.unfinishedFrom(text) ?? text.length);
    // A cut inside a secret would leave two halves that are not recognized.
    const whole = [...this.rangesIn(text), ...(this.earlier?.find(text) ?? [])];
    for (const { start, end } of whole.sort((a, b) => b.start - a.start))
      if (start < cut && end > cut) cut = start;
    return { safe: this.text(text.slice(0, cut)), held: text.slice(cut) };
  }

  private cutFor(text: string): number {
    let cut = this.unfinishedFrom(text, 0);
    for (const { start, end } of this.rangesIn(text)) {
      if (start >= cut) break;
      if (end > cut) cut = this.unfinishedFrom(text, end);
    }
    return cut;
  }

  private rangesIn(text: string): TextRange[] {
    const matches = this.pattern ? [...text.matchAll(this.pattern)] : [];
    return matches.map(({ index, 0: found }) => ({ start: index, end: index + found.length }));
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

export function formsOf(secret: string): string[] {
  const bytes = Buffer.from(secret);
  const derived = [
    ...secret.split("\n").map((line) => line.trim()),
    JSON.stringify(secret).slice(1, -1),
    encodeURIComponent(bytes.toString()),
    bytes.toString("base64"),
  ];
  return [secret.trim(), ...derived.filter((form) => form.length >= MIN_FRAGMENT)];
}
