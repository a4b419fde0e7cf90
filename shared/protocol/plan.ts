import type { Content, Text } from "./content.ts";
import {
  type Amendment,
  EXEC_KIND,
  kindNameOf,
  type LedgerNote,
  type LeftBehind,
  type Removal,
} from "./ledger.ts";
import type { Difference, Guard } from "./probe.ts";

/** The place of a step that takes something back. */
export const NOT_DECLARED = "no longer declared";

/** Where a step came from. Places are `file:line:column`. */
export interface Origin {
  /** The innermost declaration that the policy itself wrote, such as `file['/etc/motd']`. */
  readonly declaration: string;
  readonly place: string;
}

/** What becomes of a step whose guards still permit it once it has run. */
export type VerifyMode = "fail" | "warn";

/** One exec. A key that would hold its default is left out. */
export interface Step {
  /** Unique in its plan. */
  readonly name: string;
  /**
   * - `always`: its guards permit it now, or its refresh is pending already.
   * - `recheck`: its guards decide just before it would start.
   * - `refresh`: it runs if a step before it makes a change.
   */
  readonly when: "always" | "recheck" | "refresh";
  readonly origin: Origin;
  /** What the snapshot shows to differ from the guards' expectations. */
  readonly changes?: readonly Difference[];
  /** The snapshot holds no answer to one of its guards. */
  readonly unobserved?: true;

  /** A string runs in a shell. An array is an argument list, which may name a builtin. */
  readonly command: string | readonly string[];
  readonly stdin?: Content;
  readonly env?: Readonly<Record<string, Text>>;
  readonly cwd?: string;
  readonly user?: string;
  readonly timeoutMs?: number;
  readonly retries?: number;
  readonly returns?: readonly number[];
  readonly guards?: readonly Guard[];
  readonly verify?: VerifyMode;
  readonly refreshOnly?: true;
  readonly reboot?: true;
  /** Arguments added to the command. The executor merges the steps that differ in little else. */
  readonly batch?: readonly string[];
  readonly parallel?: true;
  readonly sensitive?: true;

  readonly ledger?: LedgerNote;
  readonly removal?: Removal;
  /** Why its change cannot be taken back. */
  readonly irreversible?: string;

  /** The `refreshOnly` steps, by name, that a change by this one refreshes. */
  readonly refreshes?: readonly string[];
  /** The `refreshOnly` steps, by name, whose refresh is no longer pending once this one has made its change. */
  readonly settles?: readonly string[];
  /** The gates, by index, that it waits at. */
  readonly waitsAt?: readonly number[];
}

/**
 * A barrier that opens once its steps have succeeded and its earlier gates are open. Gates keep the order
 * between two classes of 5,000 steps linear in size.
 */
export interface Gate {
  readonly steps: readonly string[];
  readonly gates: readonly number[];
}

export interface Stage {
  readonly steps: readonly Step[];
}

export interface Plan {
  readonly node: string;
  readonly stages: readonly Stage[];
  readonly gates: readonly Gate[];
  /** They are made before the first stage, even if there is none. */
  readonly amendments?: readonly Amendment[];
  readonly leftBehind?: readonly LeftBehind[];
}

export const DEFAULT_STEP_TIMEOUT_MS = 15 * 60_000;

export const BUILTIN_PREFIX = "mosa:";

export interface BuiltinCommand {
  readonly name: string;
  readonly words: readonly string[];
}

/** The builtin that a command names, if it names one. */
export function builtinOf(command: Step["command"]): BuiltinCommand | undefined {
  if (typeof command === "string") return undefined;
  const [name, ...words] = command;
  return name?.startsWith(BUILTIN_PREFIX) ? { name, words } : undefined;
}

/** Whether the node's ledger says what the step does. An undo is an ordinary command. */
export function isRestore<T extends Pick<Step, "removal">>(
  step: T,
): step is T & { readonly removal: Removal } {
  return step.removal !== undefined && kindNameOf(step.removal.thing) !== EXEC_KIND;
}
