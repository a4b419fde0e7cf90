import type { Diagnostic, Outcome } from "../../protocol/diagnostic.ts";
import { LIMITS } from "../limits.ts";
import type { Code } from "./codes.ts";
import { placeOf, type Span } from "./span.ts";

export interface Remark {
  readonly message: string;
  readonly span: Span;
}

export interface Details {
  readonly suggestion?: string | undefined;
  readonly remarks?: readonly Remark[];
  /** The argument, of the enclosing declaration, that is to blame. */
  readonly argument?: string | undefined;
}

/** What a diagnostic says, while its places are still spans. */
export interface Finding {
  readonly code: Code;
  readonly message: string;
  readonly span: Span | undefined;
  readonly details: Details;
}

/** A mistake in a policy. It unwinds to the nearest point of recovery, and never leaves the pipeline. */
export class Mistake extends Error implements Finding {
  readonly code: Code;
  readonly span: Span | undefined;
  readonly details: Details;

  constructor(code: Code, message: string, span: Span | undefined, details: Details = {}) {
    super(message);
    this.code = code;
    this.span = span;
    this.details = details;
  }
}

export function overLimit(what: string, limit: number, span: Span | undefined, suggestion?: string): Mistake {
  return new Mistake("limit", `${what}: the limit is ${grouped(limit)}.`, span, { suggestion });
}

function grouped(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function diagnosticOf(finding: Finding, severity: Diagnostic["severity"] = "error"): Diagnostic {
  const { code, message, span, details } = finding;
  const notes = details.remarks?.map((remark) => ({ message: remark.message, place: placeOf(remark.span) }));
  return {
    severity,
    code,
    message,
    ...(span !== undefined && { place: placeOf(span) }),
    ...(notes !== undefined && notes.length > 0 && { notes }),
    ...(details.suggestion !== undefined && { suggestion: details.suggestion }),
  };
}

/** One mistake in a loop is made on every turn. After this many, going on will teach nothing. */
const MOST_REPEATS = 100;

/** Collects diagnostics: each once, and no more of them than anybody reads. */
export class Report {
  readonly diagnostics: Diagnostic[] = [];
  readonly #seen = new Set<string>();
  readonly #counts = { error: 0, warning: 0 };

  #repeats = 0;

  get failed(): boolean {
    return this.#counts.error > 0;
  }

  get full(): boolean {
    return this.#counts.error >= LIMITS.errors || this.#repeats >= MOST_REPEATS;
  }

  error(finding: Finding): void {
    this.add(diagnosticOf(finding));
  }

  add(diagnostic: Diagnostic): void {
    const { severity, code, message, place } = diagnostic;
    const key = `${code} ${place?.file}:${place?.line}:${place?.column} ${message}`;
    if (this.#seen.has(key) && severity === "error") this.#repeats += 1;
    if (this.#seen.has(key) || this.#counts[severity] >= LIMITS.errors) return;
    this.#seen.add(key);
    this.#counts[severity] += 1;
    this.diagnostics.push(diagnostic);
  }

  /** Runs a check, and reports the mistake that it throws. */
  attempt<T>(check: () => T): T | undefined {
    try {
      return check();
    } catch (error) {
      if (!(error instanceof Mistake)) throw error;
      this.error(error);
      return undefined;
    }
  }
}

/** The result of some work, or the one mistake that it throws. */
export function outcomeOf<T>(work: () => T): Outcome<T> {
  try {
    return { ok: true, value: work(), diagnostics: [] };
  } catch (error) {
    if (!(error instanceof Mistake)) throw error;
    return { ok: false, diagnostics: [diagnosticOf(error)] };
  }
}
