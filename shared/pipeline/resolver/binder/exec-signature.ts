import { DiagnosticList } from "../../diagnostics/list.ts";
import { SourceFile } from "../../diagnostics/span.ts";
import type { Edition } from "../../edition.ts";
import { parseManifest } from "../../parser/parse.ts";
import type { Fraction, ProbeValue, Reference, Secret, ValueMap } from "../values/value.ts";
import { definitionOf, type Definition, EXEC_TYPE } from "./definition.ts";

const SIGNATURE = `define single exec(
  $name,
  $command: string | [string | number] = undef,
  $stdin: string | bytes | secret = undef,
  $env: map = undef,
  $cwd: string = undef,
  $user: string = undef,
  $timeout: string | number = undef,
  $retries: number = undef,
  $returns: number | [number] = undef,
  $unless: string | probe | secret | [string | number | secret] | [probe] = undef,
  $onlyif: string | probe | secret | [string | number | secret] | [probe] = undef,
  $creates: string = undef,
  $refresh_only: boolean | 'direct' = undef,
  $settles: reference | [reference] = undef,
  $reboot: boolean = undef,
  $batch: string | [string | number] = undef,
  $parallel: boolean = undef,
  $sensitive: boolean = undef,
  $verify: boolean = undef,
  $undo: string | [string | number] = undef,
  $keep: boolean = undef,
) {}`;

type Numeric = number | Fraction;

export type CommandWord = string | Numeric;
export type GuardArgument =
  | string
  | Secret
  | ProbeValue
  | readonly (CommandWord | Secret)[]
  | readonly ProbeValue[];

/** The arguments of an exec, once they have been checked against `SIGNATURE`. */
export interface ExecArguments {
  readonly command?: string | readonly CommandWord[];
  readonly stdin?: string | Uint8Array | Secret;
  readonly env?: ValueMap;
  readonly cwd?: string;
  readonly user?: string;
  readonly timeout?: CommandWord;
  readonly retries?: Numeric;
  readonly returns?: Numeric | readonly Numeric[];
  readonly unless?: GuardArgument;
  readonly onlyif?: GuardArgument;
  readonly creates?: string;
  readonly refresh_only?: boolean | "direct";
  readonly settles?: Reference | readonly Reference[];
  readonly reboot?: boolean;
  readonly batch?: string | readonly CommandWord[];
  readonly parallel?: boolean;
  readonly sensitive?: boolean;
  readonly verify?: boolean;
  readonly undo?: string | readonly CommandWord[];
  readonly keep?: boolean;
}

/** `exec` as a define with no body, so that its arguments are checked as any type's are. */
export function execDefinition(edition: Edition): Definition {
  const diagnostics = new DiagnosticList();
  let text = SIGNATURE;
  if (!edition.verifiedSteps) text = text.replace(/\$verify.*/, "");
  if (!edition.pruning) text = text.replace(/\$(undo|keep).*/g, "");
  const [syntax] = parseManifest(new SourceFile("<library>/exec", text, true), diagnostics).definitions;
  if (syntax === undefined) throw new Error("The signature of exec does not parse.");
  return definitionOf(syntax, EXEC_TYPE, edition, diagnostics);
}
