import { formatDuration } from "../../../shared/protocol/duration.ts";
import type { Hash } from "../../../shared/protocol/hash.ts";
import { KIB, LIMITS, MIB } from "../../../shared/protocol/limits.ts";
import type { PushUsage } from "../../../shared/store/records/revision-histories.ts";
import { HttpError } from "../http/errors.ts";

/** The least that a file or a revision counts for, which bounds their number too. */
const LEAST_BYTES = 4 * KIB;

/** Adds a push to a token's usage, or refuses it. Content that several of its pushes share counts once. */
export function charge(
  usage: PushUsage,
  sizes: ReadonlyMap<Hash, number>,
  now: number,
  expiresAt: number,
): PushUsage {
  const held = Object.entries(usage).filter(([, item]) => item.expiresAt > now);
  const after = new Map(held);
  for (const [hash, bytes] of sizes) after.set(hash, { bytes: Math.max(bytes, LEAST_BYTES), expiresAt });
  const total = [...after.values()].reduce((sum, { bytes }) => sum + bytes, 0);
  if (total <= LIMITS.previewerStoredBytes) return Object.fromEntries(after);

  const soonest = held.reduce((time, [, item]) => Math.min(time, item.expiresAt), expiresAt);
  throw new HttpError(
    429,
    `A previewer's pushes may hold ${LIMITS.previewerStoredBytes / MIB} MiB at a time, and this one would exceed that. The oldest expires in ${formatDuration(soonest - now)}.`,
  );
}
