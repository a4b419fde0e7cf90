/** A place in a manifest. It carries its source line, so it can be shown without the policy. */
export interface Place {
  readonly file: string;
  readonly line: number;
  readonly column: number;
  /** How many characters of the line to mark. */
  readonly length: number;
  readonly source: string;
  /** How many characters of a very long line come before `source`. */
  readonly skipped?: number;
}

export interface Note {
  readonly message: string;
  readonly place: Place;
}

export interface Diagnostic {
  readonly severity: "error" | "warning";
  readonly code: string;
  readonly message: string;
  readonly place?: Place;
  /** Other places that matter, then the chain of declarations that led here. */
  readonly notes?: readonly Note[];
  readonly suggestion?: string;
}

/** Bad input is a result; only bugs throw. A success may still carry warnings. */
export type Outcome<T> =
  | { readonly ok: true; readonly value: T; readonly diagnostics: readonly Diagnostic[] }
  | { readonly ok: false; readonly diagnostics: readonly Diagnostic[] };
