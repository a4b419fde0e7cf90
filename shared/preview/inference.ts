import { posix } from "node:path";
import { type Observation, parseProbeKey, probeKey, type ProbeKey } from "../protocol/probe.ts";
import type { Snapshot } from "../protocol/snapshot.ts";

type Observations = Snapshot["observations"];

/** The subject of the probe `unmanaged`. `keep` holds names, and the receipts of archives. */
type Purge = { readonly path: string; readonly keep?: readonly string[] };

const OTHER_FILES = "(and any other file that the policy does not declare)";

/**
 * Adds the answers that follow from those in a snapshot. A new policy asks new questions about the same files, and
 * without these a file that it removes would be only a nameless "may change".
 */
export function withInferences(observations: Observations, probes: readonly ProbeKey[]): Observations {
  const inferred = probes.flatMap((probe) => {
    const answer = observations.has(probe) ? undefined : infer(probe, observations);
    return answer ? [[probe, answer] as const] : [];
  });
  return inferred.length === 0 ? observations : new Map([...observations, ...inferred]);
}

function infer(probe: ProbeKey, observations: Observations): Observation | undefined {
  const { kind, subject } = parseProbeKey(probe);
  if (kind === "path") return observations.get(probeKey("file", subject));
  if (kind === "unmanaged") return inferPurge(subject as Purge, observations);
  const entry = kind === "file" ? observations.get(probeKey("path", subject)) : undefined;
  return entry?.type === "absent" ? entry : undefined;
}

function inferPurge({ path, keep = [] }: Purge, observations: Observations): Observation | undefined {
  const probes = [...observations].map(([key, answer]) => ({ ...parseProbeKey(key), answer }));
  const entries = new Map<string, Observation>();
  for (const { kind, subject, answer } of probes) {
    if (
      (kind === "file" || kind === "path") &&
      typeof subject === "string" &&
      posix.dirname(subject) === path
    )
      entries.set(posix.basename(subject), answer);
  }
  const earlier = probes.find(
    ({ kind, subject }) => kind === "unmanaged" && (subject as Purge).path === path,
  );
  const strays = earlier?.answer.files;
  const wasPurged = Array.isArray(strays);
  const released = (
    wasPurged ? ((earlier?.subject as Purge | undefined)?.keep ?? []) : [...entries.keys()]
  ).filter((name) => !keep.includes(name));
  const isPurgeable = (name: string): boolean => {
    const type = entries.get(name)?.type;
    return type !== "absent" && type !== "directory" && !name.includes("/");
  };
  const known = wasPurged ? strays.map(String).filter((name) => !keep.includes(name)) : [];
  const files = [...known, ...released.filter(isPurgeable)].sort();
  const isComplete = wasPurged && !released.some((name) => name.includes(".mosa-archive-"));
  if (isComplete) return { files };
  return files.length > 0 ? { files: [...files, OTHER_FILES] } : undefined;
}
