/** The part of a template that an error marks. Liquid's tokens have this shape. */
export interface TemplateSpan {
  readonly input: string;
  readonly begin: number;
  readonly end: number;
}

interface Details {
  /** Default: the whole tag or output. */
  readonly at?: TemplateSpan | undefined;
  readonly suggestion?: string | undefined;
}

/** What Liquid by itself would have dropped or misread. */
export class TemplateError extends Error {
  readonly details: Details;

  constructor(reason: string, details: Details = {}) {
    super(reason);
    this.details = details;
  }
}

/** Gives the errors of a function a place, and so replaces any that they have. */
export function marking<T>(at: TemplateSpan, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw error instanceof TemplateError ? new TemplateError(error.message, { ...error.details, at }) : error;
  }
}
