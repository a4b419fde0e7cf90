/** Skips a statement, with no diagnostic, because it needs a value that is not known. */
export class UnknownValue extends Error {}
