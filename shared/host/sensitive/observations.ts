import { HIDDEN, type Observation, type ProbeKey } from "../../protocol/probe.ts";
import type { Fingerprints } from "./fingerprints.ts";

/** The probes that hash a file, with the field that holds the hash. */
const HASHING_PROBES = [
  ["file:", "content"],
  ["checksum:", "sha256"],
] as const;

interface SensitivePaths {
  readonly fingerprints: Fingerprints;
  mayShowByName(path: string): boolean;
  mayBeSecretHash(path: string, hash: string): boolean;
}

export function hashedFileOf(probe: ProbeKey): { readonly path: string; readonly field: string } | undefined {
  const found = HASHING_PROBES.find(([prefix]) => probe.startsWith(prefix));
  return found && { path: probe.slice(found[0].length), field: found[1] };
}

/**
 * An observation as it may leave the host. The fields that it lists as `sensitive` are compared, and never shown. The
 * hash of a file that may hold a secret does not leave at all.
 */
export function disclosedObservation(
  probe: ProbeKey,
  observation: Observation,
  known: SensitivePaths,
): Observation {
  const file = hashedFileOf(probe);
  if (file === undefined)
    return probe.startsWith("path:") ? observation : withSecretsListed(observation, known.fingerprints);
  const { path, field } = file;
  const hash = observation[field];
  if (typeof hash !== "string" || known.mayShowByName(path)) return observation;
  return { ...observation, [field]: known.mayBeSecretHash(path, hash) ? HIDDEN : hash, sensitive: [field] };
}

/** Such a field keeps its value, since a guard may expect exactly that. */
function withSecretsListed(observation: Observation, fingerprints: Fingerprints): Observation {
  if (fingerprints.all.length === 0) return observation;
  const sensitive = Object.keys(observation).filter(
    (field) => fingerprints.find(JSON.stringify(observation[field]) ?? "").length > 0,
  );
  return sensitive.length === 0 ? observation : { ...observation, sensitive };
}
