import type { JsonObject } from "./json.ts";
import { MIB } from "./limits.ts";
import { type Guard, probeKey, type ProbeKey } from "./probe.ts";

/** Something on a node that a declaration can change, as `KIND:NAME`, such as `path:/etc/motd`. */
export type Thing = string;

/** The values of a thing's aspects, such as a path's `type`, `content` and `mode`. An array is a set. */
export type ThingState = JsonObject;

/** What takes an exec back. It holds no secret, since a node could ask for any through it. */
export interface Undo {
  readonly command: string | readonly string[];
  readonly env?: Readonly<Record<string, string>>;
  readonly cwd?: string;
  readonly user?: string;
  readonly timeoutMs?: number;
  readonly sensitive?: true;
  /** Permits it while the exec's effect lasts. */
  readonly guard?: Guard;
}

/** What a policy last said of a thing. It is kept for when the policy no longer says anything. */
export interface Holder {
  /** Such as `file['/etc/motd']`. */
  readonly declaration: string;
  readonly keep?: true;
  /** The declarations that a change to the thing refreshes. */
  readonly notifies?: readonly string[];
  readonly undo?: Undo;
}

/** A thing that Mosa has changed. */
export interface LedgerEntry {
  readonly thing: Thing;
  /** By the name of each policy that has declared it. */
  readonly holders: Readonly<Record<string, Holder>>;
  /** The aspects that Mosa changed, as they were before it first did. */
  readonly before: ThingState;
  /** The same, as Mosa left them. Of a thing that it made, all aspects. */
  readonly left: ThingState;
  /** Of a thing that Mosa made: what its declared aspects would be if they had not been declared. */
  readonly defaults?: ThingState;
  /** It stays as Mosa left it while this is declared, such as the archive that replaced it. */
  readonly partOf?: Thing;
  /** An aspect that cannot return. */
  readonly unsaved?: { readonly aspect: string; readonly reason: string };
}

/** What leaves the node of its ledger. */
export interface LedgerSummary {
  /** In the order in which they were made. */
  readonly entries: readonly LedgerEntry[];
  /** Such as `was damaged`. Nothing from before then is known. */
  readonly lost?: string;
  /** No more contents can be saved. */
  readonly isFull?: true;
}

/** A change to the ledger alone. Repeating it does no harm. */
export type Amendment =
  | { readonly do: "hold"; readonly thing: Thing; readonly policy: string; readonly holder: Holder }
  /** With `aspects`, only those are forgotten. Otherwise the entry goes with its last holder. */
  | {
      readonly do: "release";
      readonly thing: Thing;
      readonly policy: string;
      readonly aspects?: readonly string[];
    }
  | { readonly do: "rename"; readonly thing: Thing; readonly to: Thing }
  /** Ends the warning about a lost ledger. */
  | { readonly do: "accept-loss" };

/** An amendment by which an operator lets something go. */
export type Forgetting = Extract<Amendment, { readonly do: "release" | "accept-loss" }>;

/** What a fleet's operators have decided about a node's ledger. It is an input of an evaluation. */
export interface PruningInputs {
  /** A rollback takes back what is held under this name, whether or not the policy prunes. */
  readonly takesBack?: string;
  /** It spares these, which were left behind before its rollout. */
  readonly spared?: readonly Thing[];
  /** The ledger counts as amended by these, and the plan passes them on. */
  readonly forgotten?: readonly Forgetting[];
}

/** Under what a step's change is recorded. */
export interface LedgerNote {
  readonly policy: string;
  readonly thing: Thing;
  readonly holder: Holder;
}

/** A thing that a policy no longer declares, or with `aspects`, no longer says those of. */
export interface Dropped {
  readonly thing: Thing;
  readonly aspects?: readonly string[];
}

/** What a step takes back. */
export interface Removal extends Dropped {
  readonly policy: string;
}

export const LEFT_BEHIND_REASONS = [
  "not-pruned",
  "pending",
  "kept",
  "changed",
  "needed",
  "unsaved",
  "no-undo",
  "shared",
] as const;
export type LeftBehindReason = (typeof LEFT_BEHIND_REASONS)[number];

/** What stays on a node although its policy no longer declares it. */
export interface LeftBehind extends Dropped {
  /** Such as `directory /srv`. */
  readonly label: string;
  /** The name under which the ledger holds it. */
  readonly policy: string;
  readonly declaration: string;
  readonly reason: LeftBehindReason;
  readonly detail?: string;
}

/** The answer to a ledger probe. It also holds the present value of each aspect that would be restored. */
export type Assessment = {
  /** `changed` means by somebody else. */
  readonly verdict: "restored" | "removable" | "changed" | "unsaved";
  /** Why it is `unsaved`. */
  readonly reason?: string;
  /** The things that have to go first. */
  readonly neededBy?: readonly Thing[];
};

export const LEDGER_PROBE = "ledger";
export const RESTORE_BUILTIN = "mosa:restore";

/** With `obstacles`, the node also looks for what needs the thing, which may take longer. */
export type LedgerQuestion = Dropped & { readonly obstacles?: true };

export function ledgerProbe({ thing, aspects }: Dropped, obstacles: boolean): ProbeKey {
  return probeKey(LEDGER_PROBE, { thing, ...(aspects && { aspects }), ...(obstacles && { obstacles }) });
}

/** The kind of the things that stand for execs, whose effects Mosa does not know. */
export const EXEC_KIND = "exec";

export function thingOf(kind: string, name: string): Thing {
  return `${kind}:${name}`;
}

export function kindNameOf(thing: Thing): string {
  return thing.slice(0, thing.indexOf(":"));
}

export function nameOfThing(thing: Thing): string {
  return thing.slice(thing.indexOf(":") + 1);
}

export const SAVED_LIMITS = { fileBytes: 10 * MIB, totalBytes: 256 * MIB } as const;
export const NO_ROOM = `the ${SAVED_LIMITS.totalBytes / MIB} MiB for saved contents are used up`;
