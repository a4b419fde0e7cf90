export const NODE_STATES = ["converged", "drifted", "failing", "stale", "locked", "unknown"] as const;
export type NodeState = (typeof NODE_STATES)[number];

/** What a run or a drift check found on a node. */
export type NodeCondition = Extract<NodeState, "converged" | "drifted" | "failing">;
