import { isJsonObject, type Json } from "../../protocol/json.ts";
import type { StateDirectory } from "../state/directory.ts";
import type { Fingerprint } from "./fingerprints.ts";

const FILE = "sensitive.json";

/** What a host keeps of the secrets and the sensitive content that it has had. Earlier releases ignore the file. */
export interface SensitiveRecord {
  /** The paths that were declared sensitive. */
  readonly sensitive: readonly string[];
  /** The paths that have held a secret, each with salted digests of the hashes that may leave the host. */
  readonly secret: Readonly<Record<string, readonly string[]>>;
  /** False if an earlier release may have put a secret in a file that is not listed. */
  readonly complete: boolean;
  /** While it is not complete, the paths that are known to have got other content since. */
  readonly replaced: readonly string[];
  /** The journals of earlier releases that it has taken in. */
  readonly imported: readonly string[];
  /** The names of the placeholders with escapes that it has met, which say in what forms a secret may turn up. */
  readonly escaped?: readonly string[];
  readonly salt: string;
  readonly fingerprints: readonly Fingerprint[];
}

export function readRecord(state: StateDirectory): SensitiveRecord | "missing" | "damaged" {
  const text = state.read(FILE);
  if (text === undefined) return "missing";
  try {
    const record = JSON.parse(text) as Json;
    return isRecord(record) ? (record as unknown as SensitiveRecord) : "damaged";
  } catch {
    return "damaged";
  }
}

export function writeRecord(state: StateDirectory, record: SensitiveRecord): Promise<void> {
  return state.write(FILE, `${JSON.stringify(record)}\n`);
}

function isRecord(value: Json): boolean {
  if (!isJsonObject(value)) return false;
  const { sensitive, secret, complete, replaced, imported, escaped = [], salt, fingerprints } = value;
  return (
    isJsonObject(secret) &&
    [sensitive, replaced, imported, escaped, ...Object.values(secret)].every(isStrings) &&
    typeof complete === "boolean" &&
    typeof salt === "string" &&
    Array.isArray(fingerprints) &&
    fingerprints.every(isJsonObject)
  );
}

function isStrings(value: Json | undefined): boolean {
  return Array.isArray(value) && value.every((member) => typeof member === "string");
}
