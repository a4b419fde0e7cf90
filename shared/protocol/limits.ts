export const KIB = 1024;
export const MIB = 1024 * KIB;

/** The fleet's limits. The manual lists them. */
export const LIMITS = {
  agentMessageBytes: 64 * MIB,
  agentMessageValues: 1_000_000,
  storedBytesPerNodeHour: 32 * MIB,
  secretBytes: 64 * KIB,
  diffedBytes: 4 * MIB,
  dryRunDiffs: 1000,
  dryRunDiffBytes: MIB,
  factsBytes: 4 * MIB,
  jsonDepth: 64,
  liveOutputBytes: MIB,
  requestBodyBytes: 2_000_000,
  queuedRunsPerNode: 100,
  previewerPushBytes: 32 * MIB,
  previewerStoredBytes: 128 * MIB,
} as const;
