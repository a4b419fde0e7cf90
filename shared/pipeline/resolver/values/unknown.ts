/** Ends a statement, with nothing to report, because something that it needs is not known. */
export class UnknownValue extends Error {}
