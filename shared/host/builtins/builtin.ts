import type { Workspace } from "../files/change.ts";

export { NothingChangedError } from "../files/errors.ts";

export interface ChildOptions {
  readonly stdin?: string | Uint8Array | undefined;
  /** Added to the step's own. */
  readonly env?: Readonly<Record<string, string>> | undefined;
  readonly cwd?: string | undefined;
  readonly user?: string | undefined;
}

export interface BuiltinCall {
  /** The command's words after the builtin's name, then the `batch` words of every merged step. */
  readonly args: readonly string[];
  /** With secrets filled in. */
  readonly stdin: Uint8Array | undefined;
  /** Aborts at the step's timeout, and when the run is cancelled. */
  readonly signal: AbortSignal;
  /** For the functions that change files, so that steps that run together share their syncs. */
  readonly workspace: Workspace;
  /** Adds to the step's output. */
  print(text: string): void;
  /**
   * Runs a program as part of the step, and gives its exit status. Its output is the step's.
   * Throws when it cannot start, and when `signal` ends it.
   */
  run(command: readonly string[], options?: ChildOptions): Promise<number>;
}

/** A command that the executor carries out itself. It fails by throwing, and the message is the reason. */
export type Builtin = (call: BuiltinCall) => Promise<"changed" | "unchanged">;

/** By the first word of a command, such as `mosa:write`. */
export type Builtins = Readonly<Record<string, Builtin>>;

export const BUILTIN_PREFIX = "mosa:";
