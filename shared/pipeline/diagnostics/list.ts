import type { Diagnostic } from "../../protocol/diagnostic.ts";
import { LIMITS } from "../limits.ts";
import { DiagnosticError, diagnosticOf, type RawDiagnostic } from "./error.ts";

/** An error in a loop recurs in every iteration. After this many duplicates the list counts as full. */
const MAX_DUPLICATES = 100;

/** Collects diagnostics, without duplicates, and up to `LIMITS.errors` of each severity. */
export class DiagnosticList {
  readonly all: Diagnostic[] = [];
  readonly #seen = new Set<string>();
  readonly #counts = { error: 0, warning: 0 };
  readonly #keeps: ((diagnostic: Diagnostic) => boolean) | undefined;
  #duplicates = 0;

  /** It drops the diagnostics that `keeps` refuses, and they count towards no limit. */
  constructor(keeps?: (diagnostic: Diagnostic) => boolean) {
    this.#keeps = keeps;
  }

  get failed(): boolean {
    return this.#counts.error > 0;
  }

  /** Whether the caller should stop looking for more errors. */
  get full(): boolean {
    return this.#counts.error >= LIMITS.errors || this.#duplicates >= MAX_DUPLICATES;
  }

  error(raw: RawDiagnostic): void {
    this.add(diagnosticOf(raw));
  }

  add(diagnostic: Diagnostic): void {
    if (this.#keeps?.(diagnostic) === false) return;
    const { severity, code, message, place } = diagnostic;
    const key = `${code} ${place?.file}:${place?.line}:${place?.column} ${message}`;
    if (this.#seen.has(key) && severity === "error") this.#duplicates += 1;
    if (this.#seen.has(key) || this.#counts[severity] >= LIMITS.errors) return;
    this.#seen.add(key);
    this.#counts[severity] += 1;
    this.all.push(diagnostic);
  }

  /** Calls a function, and adds the diagnostic that it throws, if any. */
  attempt<T>(check: () => T): T | undefined {
    try {
      return check();
    } catch (error) {
      if (!(error instanceof DiagnosticError)) throw error;
      this.error(error);
      return undefined;
    }
  }
}
