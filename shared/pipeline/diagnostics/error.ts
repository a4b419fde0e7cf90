import type { Diagnostic, Outcome } from "../../protocol/diagnostic.ts";
import type { Code } from "./codes.ts";
import { placeOf, type Span } from "./span.ts";

/** A diagnostic that still has spans. Lines and columns are computed only if it is reported. */
export interface RawDiagnostic {
  readonly code: Code;
  readonly message: string;
  readonly span: Span | undefined;
  readonly details: DiagnosticDetails;
}

export interface DiagnosticDetails {
  readonly suggestion?: string | undefined;
  readonly notes?: readonly RawNote[];
  /** The argument of the enclosing declaration that the diagnostic should point at. */
  readonly argument?: string | undefined;
}

export interface RawNote {
  readonly message: string;
  readonly span: Span;
}

/** An error in a policy. It is thrown to the nearest point of recovery, and never leaves the pipeline. */
export class DiagnosticError extends Error implements RawDiagnostic {
  readonly code: Code;
  readonly span: Span | undefined;
  readonly details: DiagnosticDetails;

  constructor(code: Code, message: string, span: Span | undefined, details: DiagnosticDetails = {}) {
    super(message);
    this.code = code;
    this.span = span;
    this.details = details;
  }
}

export function overLimit(
  what: string,
  limit: number,
  span: Span | undefined,
  suggestion?: string,
): DiagnosticError {
  return new DiagnosticError("limit", `${what}: the limit is ${withCommas(limit)}.`, span, { suggestion });
}

function withCommas(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function diagnosticOf(raw: RawDiagnostic, severity: Diagnostic["severity"] = "error"): Diagnostic {
  const { code, message, span, details } = raw;
  const notes = details.notes?.map((note) => ({ message: note.message, place: placeOf(note.span) }));
  return {
    severity,
    code,
    message,
    ...(span !== undefined && { place: placeOf(span) }),
    ...(notes !== undefined && notes.length > 0 && { notes }),
    ...(details.suggestion !== undefined && { suggestion: details.suggestion }),
  };
}

/** The result of a function, or the diagnostic that it throws. */
export function outcomeOf<T>(work: () => T): Outcome<T> {
  try {
    return { ok: true, value: work(), diagnostics: [] };
  } catch (error) {
    if (!(error instanceof DiagnosticError)) throw error;
    return { ok: false, diagnostics: [diagnosticOf(error)] };
  }
}
