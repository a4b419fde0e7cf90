import { type Capabilities, keepsLedger } from "../../protocol/capabilities.ts";
import type { Hash } from "../../protocol/hash.ts";
import type { TakeBack } from "../../protocol/run.ts";
import type { ContentStore } from "../content.ts";
import type { Departure, NodeRecord } from "./nodes.ts";
import { readPart } from "./parts.ts";

/** Each keeps a ledger from retention. */
const MAX_DEPARTURES = 6;

/** A node's departures once it leaves its assigned revision. */
export async function departuresAfterLeaving(
  content: ContentStore,
  name: string,
  { revision: from, snapshot, leftBehind, departures = [] }: NodeRecord,
  to: Hash,
): Promise<Departure[]> {
  const part = snapshot?.capabilities;
  const keptLedger = part !== undefined && keepsLedger(await readPart<Capabilities>(content, name, part));
  const departure = { from, to, keptLedger, ledger: snapshot?.ledger, leftBehind: leftBehind?.part };
  return [departure, ...departures].slice(0, MAX_DEPARTURES);
}

/**
 * How a node stood before the rollout that is being rolled back to `target`, and before any that this superseded.
 * Undefined if the rollout did not move it, or if that is too many moves ago.
 */
export function departureBefore(
  { departures = [] }: Partial<NodeRecord>,
  { revision }: TakeBack,
  target: Hash | undefined,
): Departure | undefined {
  const arrival = departures.findIndex(({ to }) => to === revision);
  if (arrival === -1 || revision === target) return undefined;
  return departures.slice(arrival).find(({ from }) => from === target || from === undefined);
}
