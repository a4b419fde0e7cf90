import type { Code } from "../../diagnostics/codes.ts";
import { DiagnosticError } from "../../diagnostics/error.ts";
import type { Span } from "../../diagnostics/span.ts";
import type { Edition } from "../../edition.ts";
import type { CallNode } from "../../parser/ast.ts";
import type { Engines } from "../engines/engines.ts";
import type { Budget, Meter } from "../values/budget.ts";
import type { ContentHashes } from "../values/content-hashes.ts";
import { mismatch } from "../values/mismatch.ts";
import { isArray, isMap, type Value, type ValueMap } from "../values/value.ts";

/** What every function may use. None of it differs from node to node, except for how much budget is left. */
export interface CallContext {
  readonly budget: Budget;
  readonly engines: Engines;
  readonly hashes: ContentHashes;
  readonly edition: Edition;
}

/** One call of a function. Reading an argument checks its type, and charges the budget for its size. */
export class FunctionCall implements Meter, CallContext {
  readonly span: CallNode;
  readonly values: readonly Value[];
  readonly budget: Budget;
  readonly engines: Engines;
  readonly hashes: ContentHashes;
  readonly edition: Edition;

  constructor(span: CallNode, values: readonly Value[], context: CallContext) {
    this.span = span;
    this.values = values;
    this.budget = context.budget;
    this.engines = context.engines;
    this.hashes = context.hashes;
    this.edition = context.edition;
  }

  value(index: number): Value {
    return this.values[index] ?? null;
  }

  has(index: number): boolean {
    return this.value(index) !== null;
  }

  spanOf(index: number): Span {
    return this.span.arguments[index] ?? this.span;
  }

  string(index: number): string {
    const value = this.value(index);
    if (typeof value !== "string") throw this.mismatch(index, "a string");
    this.budget.read(value.length, this.span);
    return value;
  }

  /** A string or bytes. */
  content(index: number): string | Uint8Array {
    const value = this.value(index);
    if (typeof value !== "string" && !(value instanceof Uint8Array))
      throw this.mismatch(index, "a string or bytes");
    return value;
  }

  integer(index: number): number {
    const value = this.value(index);
    if (typeof value !== "number") throw this.mismatch(index, "an integer");
    return value;
  }

  array(index: number): readonly Value[] {
    const value = this.value(index);
    if (!isArray(value)) throw this.mismatch(index, "an array");
    this.budget.spend(value.length, this.span);
    return value;
  }

  map(index: number): ValueMap {
    const value = this.value(index);
    if (!isMap(value)) throw this.mismatch(index, "a map");
    this.budget.spend(value.size * 4, this.span);
    return value;
  }

  /** Charges for a result after it was built. Only for results whose length the arguments bound. */
  written(text: string): string {
    this.budget.write(text.length, this.span);
    return text;
  }

  mismatch(index: number, wanted: string, value = this.value(index)): DiagnosticError {
    return mismatch(`${this.span.name}() takes ${wanted} here`, value, this.spanOf(index));
  }

  refuse(index: number, message: string, suggestion?: string, code: Code = "invalid-call"): DiagnosticError {
    return new DiagnosticError(code, message, this.spanOf(index), { suggestion });
  }
}
