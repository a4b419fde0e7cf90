import type { Observation, ProbeKey } from "../../protocol/probe.ts";
import type { SnapshotParts } from "../../protocol/run.ts";
import type { Facts, Snapshot } from "../../protocol/snapshot.ts";
import type { ListParts } from "./list-parts.ts";
import { NODE_CHANGES } from "./nodes.ts";
import { putPart, readPart } from "./parts.ts";
import type { Store } from "../store.ts";
import type { Transaction } from "../transaction.ts";

interface Moment {
  readonly facts: Facts;
  readonly owed: readonly string[];
}

/** Whether the fact at a path is among those that every run changes, which the feed of changes leaves out. */
export function isMomentary(path: string): boolean {
  return /^(?:time|classes)(?:\.|$)/.test(path);
}

type FactParts = Pick<SnapshotParts, "facts" | "moment">;

export function putFacts(
  transaction: Transaction,
  node: string,
  { facts, owed }: Moment,
  stored: FactParts | undefined,
): FactParts {
  const { time, classes, ...lasting } = facts;
  const lastingPart = putPart(transaction, node, lasting, stored?.facts);
  if (lastingPart !== stored?.facts) transaction.noteChange(NODE_CHANGES, node);
  return {
    facts: lastingPart,
    moment: putPart(transaction, node, { facts: { time, classes }, owed }, stored?.moment),
  };
}

export async function readFactsAndOwed(store: Store, node: string, parts: FactParts): Promise<Moment> {
  const [lasting, moment] = await Promise.all([
    readPart<Facts>(store, node, parts.facts),
    readPart<Moment>(store, node, parts.moment),
  ]);
  return { facts: { ...lasting, ...moment.facts }, owed: moment.owed };
}

export async function readSnapshot(
  store: Store,
  node: string,
  parts: SnapshotParts,
  lists?: ListParts,
): Promise<Snapshot> {
  const [{ facts, owed }, probes, answers] = await Promise.all([
    readFactsAndOwed(store, node, parts),
    lists?.read(node, parts.probes) ?? readPart<ProbeKey[]>(store, node, parts.probes),
    readPart<Observation[]>(store, node, parts.observations),
  ]);
  const observations = new Map<ProbeKey, Observation>();
  probes.forEach((probe, index) => {
    const answer = answers[index];
    if (answer !== undefined) observations.set(probe, answer);
  });
  return { facts, owed, observations };
}
