import { sha256 } from "../../../protocol/hash.ts";
import type { Json } from "../../../protocol/json.ts";
import type { Observation } from "../../../protocol/probe.ts";
import type { ProbeContext } from "../../probes/probe-kind.ts";
import { asName } from "../arguments.ts";
import { readAccounts, readTable } from "./database.ts";

export function observeUser(subject: Json, context: ProbeContext): Observation {
  const user = context.once(readAccounts).user(asName(subject, "a user's name"));
  return { exists: user !== undefined, ...user };
}

export function observeGroup(subject: Json, context: ProbeContext): Observation {
  const gid = context.once(readAccounts).gid(asName(subject, "a group's name"));
  return { exists: gid !== undefined, gid: gid ?? null };
}

/** Only a hash of the hash leaves the node, which gives nothing to crack. */
export function observePassword(subject: Json, context: ProbeContext): Observation {
  const hash = context.once(readShadow).get(asName(subject, "a user's name"))?.[1];
  return { content: hash === undefined ? null : sha256(hash) };
}

function readShadow(): ReadonlyMap<string, readonly string[]> {
  return readTable("/etc/shadow");
}
