import type { Files } from "./policy.ts";

const MEBIBYTE = 1024 * 1024;

export const POLICY_LIMITS = {
  files: 20_000,
  bytes: 256 * MEBIBYTE,
  manifestBytes: 16 * MEBIBYTE,
} as const;

export function isManifest(path: string): boolean {
  return path.endsWith(".ms") && !path.startsWith(".") && !path.includes("/.");
}

/** Counts a policy's files as they come, so that an oversized one is refused before it is read whole. */
export class PolicyMeter {
  #files = 0;
  #bytes = 0;

  /** Names the limit that this file exceeds, if any. */
  add(path: string, bytes: number): string | undefined {
    this.#files += 1;
    this.#bytes += bytes;
    if (this.#files > POLICY_LIMITS.files) {
      return `The policy has more than ${POLICY_LIMITS.files} files, which is the limit.`;
    }
    if (this.#bytes > POLICY_LIMITS.bytes) {
      return `With ${path} the policy is over ${POLICY_LIMITS.bytes / MEBIBYTE} MiB, which is the limit.`;
    }
    if (bytes > POLICY_LIMITS.manifestBytes && isManifest(path)) {
      return `${path} is over ${POLICY_LIMITS.manifestBytes / MEBIBYTE} MiB, the limit for one manifest.`;
    }
    return undefined;
  }
}

/** Names the first limit that these files exceed, if any. */
export function exceededPolicyLimit(files: Files): string | undefined {
  const meter = new PolicyMeter();
  for (const [path, content] of files) {
    const exceeded = meter.add(path, content.length);
    if (exceeded !== undefined) return exceeded;
  }
  return undefined;
}
