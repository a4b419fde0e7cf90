import { UserError } from "../../protocol/errors.ts";
import { isJsonObject, type Json } from "../../protocol/json.ts";
import { type Assessment, type LedgerQuestion, nameOfThing, type Thing } from "../../protocol/ledger.ts";
import type { Observation } from "../../protocol/probe.ts";
import type { ProbeContext } from "../../stdlib/descriptors/probe.ts";
import type { Restoration } from "../../stdlib/descriptors/thing.ts";
import { assess, earlierState, targetState } from "../../stdlib/things/restoring.ts";
import { isEquivalent } from "../../stdlib/things/states.ts";
import type { Keepers } from "./keepers.ts";
import type { Ledger } from "./ledger.ts";
import { AS_LEFT, disclosedEntry, masked, type StoredEntry } from "./stored.ts";

/** Of the things that need one, so many that the ledger lacks are enough to say why it stays. */
const MAX_STRANGERS = 20;

export interface RestorationContext {
  readonly ledger: Ledger;
  readonly keepers: Keepers;
  readonly probes: ProbeContext;
}

type Aspects = readonly string[] | undefined;

export async function readRestoration(
  entry: StoredEntry,
  aspects: Aspects,
  { ledger, keepers, probes }: RestorationContext,
): Promise<Restoration> {
  const kept = { name: nameOfThing(entry.thing), memo: entry.memo };
  const wants = (aspect: string): boolean =>
    aspects?.includes(aspect) ?? (aspect in entry.left || aspect in entry.before);
  const now = await (await keepers.of(entry.thing)).read(kept, wants, probes);
  return { ...kept, now, target: targetState(entry, aspects, now), saved: ledger.saved };
}

/** Like `assess`, with what only the host can tell. */
export async function assessFully(
  entry: StoredEntry,
  aspects: Aspects,
  restoration: Restoration,
  { keepers, probes }: RestorationContext,
): Promise<Assessment> {
  const assessment = assess(entry, aspects, restoration.now);
  if (assessment.verdict !== "removable") return assessment;
  const obstacle = await (await keepers.of(entry.thing)).obstacle?.(restoration, probes);
  if (obstacle === undefined) return assessment;
  return "unsaved" in obstacle
    ? { verdict: "unsaved", reason: obstacle.unsaved }
    : { ...assessment, ...obstacle };
}

/** Answers a ledger probe. */
export async function observeLedger(subject: Json, context: RestorationContext): Promise<Observation> {
  if (!isJsonObject(subject) || typeof subject.thing !== "string")
    throw new UserError("a ledger probe names a thing");
  const { thing, aspects, obstacles } = subject as unknown as LedgerQuestion;
  const entry = context.ledger.entry(thing);
  if (entry === undefined) return { verdict: "restored" };
  const restoration = await readRestoration(entry, aspects, context);
  const { neededBy, ...assessment } = obstacles
    ? await assessFully(entry, aspects, restoration, context)
    : assess(entry, aspects, restoration.now);
  const values = assessment.verdict === "removable" ? shownValues(entry, aspects, restoration) : {};
  return { ...values, ...assessment, ...(neededBy && { neededBy: shortened(neededBy, context.ledger) }) };
}

/** In the summary's terms, so that a guard can compare them. */
function shownValues(entry: StoredEntry, aspects: Aspects, { now, target }: Restoration): Observation {
  const [shownNow, shownTarget] = [masked(entry, now, AS_LEFT), earlierState(disclosedEntry(entry), aspects)];
  const shown = (aspect: string): Json =>
    (isEquivalent(now[aspect], target[aspect]) ? shownTarget : shownNow)[aspect] ?? null;
  return Object.fromEntries(Object.keys(target).map((aspect) => [aspect, shown(aspect)]));
}

function shortened(things: readonly Thing[], ledger: Ledger): Thing[] {
  const strangers = new Set(things.filter((thing) => !ledger.entry(thing)).slice(MAX_STRANGERS));
  return things.filter((thing) => !strangers.has(thing));
}
