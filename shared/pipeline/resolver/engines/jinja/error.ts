import type { Code } from "../../../diagnostics/codes.ts";
import { DiagnosticError } from "../../../diagnostics/error.ts";
import type { Span } from "../../../diagnostics/span.ts";

interface Details {
  readonly suggestion?: string | undefined;
  /** Default: the part of the template that was being rendered. */
  readonly span?: Span | undefined;
  readonly code?: Code;
}

/** What goes wrong in an operator, a filter or a method. These do not know their place in the template. */
export class JinjaError extends Error {
  readonly details: Details;

  constructor(reason: string, details: Details = {}) {
    super(reason);
    this.details = details;
  }

  at(current: Span): DiagnosticError {
    const { span = current, code = "template", suggestion } = this.details;
    return new DiagnosticError(code, `Cannot render ${span.file.path}: ${this.message}.`, span, {
      suggestion,
    });
  }
}

export function templateError(reason: string, span: Span, suggestion?: string): DiagnosticError {
  return new JinjaError(reason, { suggestion }).at(span);
}
