import type { Store } from "../store.ts";
import type { Move, NodeRecord } from "./nodes.ts";
import { type Rollout, ROLLOUTS } from "./rollouts.ts";

/** A node that has been through more unsettled moves than this forgets the oldest. */
const MAX_MOVES = 8;

export type ReadRollout = (id: string) => Promise<Pick<Rollout, "state"> | undefined>;

/**
 * The moves since the node last arrived at a revision for good, newest first. It has, once a run of that revision has
 * succeeded and the rollout is done. Until then, the node may hold what any of those revisions left.
 */
export async function unsettledMoves(
  { moves = [] }: Partial<NodeRecord>,
  read: ReadRollout,
): Promise<readonly Move[]> {
  const [last] = moves;
  if (!last?.succeeded) return moves;
  const rollout = last.rollout === undefined ? undefined : await read(last.rollout);
  return rollout === undefined || rollout.state === "done" ? [] : moves;
}

/** A node's moves once it leaves its assigned revision. */
export async function movesAfterLeaving(
  store: Store,
  node: NodeRecord,
  rollout: string | undefined,
): Promise<readonly Move[] | undefined> {
  const { revision: from, probes, snapshot } = node;
  if (from === undefined) return node.moves;
  const earlier = await unsettledMoves(node, (id) => store.get(ROLLOUTS, id));
  const others = earlier.filter((move) => move.from !== from);
  return [{ from, managed: probes?.managed, ledger: snapshot?.ledger, rollout }, ...others].slice(
    0,
    MAX_MOVES,
  );
}
