import type { RawDiagnostic } from "../../diagnostics/error.ts";
import type { SourceFile } from "../../diagnostics/span.ts";
import type { Edition } from "../../edition.ts";
import type { CallNode } from "../../parser/ast.ts";
import type { EngineName, Engines } from "../engines/engines.ts";
import type { PolicyFiles } from "../policy/files.ts";
import type { Value } from "../values/value.ts";
import type { FunctionCall } from "./call.ts";
import type { Input, Inputs } from "./inputs.ts";

/** A kind of file that a function parses. */
export interface FileFormat {
  /** Whether a path is named as such files usually are. */
  hasExtension(path: string, engines: Engines): boolean;
  /** Throws a file's first error, or returns its warnings. */
  check(file: SourceFile, engines: Engines, files: PolicyFiles): readonly RawDiagnostic[];
}

/** All that the pipeline knows about one function of the language. */
interface FunctionSpec<Read extends Input> {
  /** The parameters' names. An optional one ends in `?`, and one that repeats in `…`. */
  readonly parameters: readonly string[];
  /** What it reads, or adds to, besides its arguments. What may be cached follows from this. */
  readonly reads: readonly Read[];
  /** The correction that brought it. A policy of an earlier edition has no such function. */
  readonly since?: keyof Edition;
  /** The libraries that must be loaded before a call is evaluated or checked. */
  readonly engine?: (call: CallNode) => EngineName | readonly EngineName[] | undefined;
  /** Throws the errors that a call's literal arguments show. The checker calls it, with no node. */
  readonly check?: (call: CallNode, engines: Engines, inputs: Pick<Inputs, NoInfer<Read> & "files">) => void;
  /** The format of the file that its first argument names, so that the checker can parse it too. */
  readonly parses?: FileFormat;
  readonly evaluate: (call: FunctionCall, inputs: Pick<Inputs, NoInfer<Read>>) => Value;
}

export interface FunctionDescriptor extends FunctionSpec<Input> {
  readonly minArguments: number;
  readonly maxArguments: number;
}

export type FunctionTable = Readonly<Record<string, FunctionDescriptor>>;

/** Describes a function. Reaching for an input that `reads` does not list is a type error. */
export function defineFunction<Read extends Input = never>(spec: FunctionSpec<Read>): FunctionDescriptor {
  const { parameters } = spec;
  return {
    ...spec,
    minArguments: parameters.filter((name) => !name.endsWith("?") && !name.endsWith("…")).length,
    maxArguments: parameters.at(-1)?.endsWith("…") ? Infinity : parameters.length,
  };
}

/** Describes a function that reads nothing but its arguments. */
export function pure(
  parameters: readonly string[],
  evaluate: (call: FunctionCall) => Value,
): FunctionDescriptor {
  return defineFunction({ parameters, reads: [], evaluate });
}
