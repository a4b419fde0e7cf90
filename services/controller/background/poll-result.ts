/**
 * What one call of a driver's `poll` came to. After `progressed` it is polled again at once, and after `waiting`
 * when something wakes it. `idle` means that it has nothing left to drive.
 */
export type PollResult = "progressed" | "waiting" | "idle";
