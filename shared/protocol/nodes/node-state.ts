export const NODE_STATES = ["converged", "drifted", "failing", "stale", "locked", "unknown"] as const;
export type NodeState = (typeof NODE_STATES)[number];
