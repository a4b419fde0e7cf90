import { kindNameOf, type LedgerEntry, nameOfThing, type Thing, thingOf } from "../../protocol/ledger.ts";
import { groupBy } from "../../protocol/lists.ts";
import type { Step } from "../../protocol/plan.ts";
import { type Guard, parseProbeKey, type Probe, type SealedSubject } from "../../protocol/probe.ts";
import type { DeclaredThing, GuardedCommand, ThingKind } from "../descriptors/thing.ts";
import { TYPES } from "../types/index.ts";

const ALL_KINDS = TYPES.flatMap(({ things = [] }) => things);
const KINDS: ReadonlyMap<string, ThingKind> = new Map(ALL_KINDS.map((kind) => [kind.kind, kind]));
const DECLARERS = groupBy(
  ALL_KINDS.flatMap(({ declaredBy }) =>
    Object.entries(declaredBy).map(([probe, declare]) => ({ probe, declare })),
  ),
  ({ probe }) => probe,
);

/** Undefined for an exec, and for a kind that a later release added. */
export function thingKindOf(thing: Thing): ThingKind | undefined {
  return KINDS.get(kindNameOf(thing));
}

/** The thing that a guard wants in some state. If several kinds claim it, the first in the list of types has it. */
export function declaredBy(guard: Guard, command: Step["command"]): DeclaredThing | undefined {
  if (guard.mode !== "unless") return undefined;
  const { kind, subject, expected, sealed } = unsealed(guard);
  for (const { declare } of DECLARERS.get(kind) ?? []) {
    const declared = declare({ subject, expected, sealed, command });
    if (declared !== undefined) return declared;
  }
  return undefined;
}

/** The first of an exec's guards that declares a thing says what the exec changes. */
export function changedBy({
  guards = [],
  command,
}: Pick<Step, "guards" | "command">): DeclaredThing | undefined {
  for (const guard of guards) {
    const declared = declaredBy(guard, command);
    if (declared !== undefined) return declared;
  }
  return undefined;
}

/** The other things that a guard's answer rests on, such as a file's owner. */
export function thingsNamedBy(guard: Guard): Thing[] {
  const { expected } = unsealed(guard);
  return ALL_KINDS.flatMap(({ kind, namedBy }) => {
    const name = namedBy && expected[namedBy];
    return typeof name === "string" ? thingOf(kind, name) : [];
  });
}

export function thingsMentionedIn(command: string): Thing[] {
  return ALL_KINDS.flatMap((kind) => kind.mentionedIn?.(command) ?? []);
}

/** Words for a thing, such as `directory /srv`. */
export function labelOf({ thing, before, left }: Pick<LedgerEntry, "thing" | "before" | "left">): string {
  const kind = thingKindOf(thing);
  if (kind === undefined) return `${kindNameOf(thing)} ${nameOfThing(thing)}`;
  const isGone = kind.existence !== undefined && left[kind.existence.aspect] === kind.existence.absent;
  return kind.label(nameOfThing(thing), isGone ? before : left);
}

function unsealed(guard: Guard): Probe & Omit<GuardedCommand, "command"> {
  const probe = parseProbeKey(guard.probe);
  const sealed = probe.kind === "sealed";
  const { kind, subject } = sealed ? (probe.subject as SealedSubject as Probe) : probe;
  const { expected } = sealed ? (probe.subject as SealedSubject) : guard;
  return { kind, subject, expected, sealed };
}
