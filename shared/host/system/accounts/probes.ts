import { lstatSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../../protocol/errors.ts";
import { sha256 } from "../../../protocol/hash.ts";
import type { Json } from "../../../protocol/json.ts";
import type { Observation } from "../../../protocol/probe.ts";
import { readFile } from "../../files/read-file.ts";
import type { ProbeContext } from "../../probes/probe-kind.ts";
import { asName } from "../arguments.ts";
import { ifExists } from "../optional.ts";
import { readAccounts, readTable } from "./database.ts";

const MAX_KEY_FILE_BYTES = 1024 * 1024;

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

export function observeSshKeys(subject: Json, context: ProbeContext): Observation {
  const user = context.once(readAccounts).user(asName(subject, "a user's name"));
  if (user === undefined) return { keys: [], protected: true };
  const directory = join(user.home, ".ssh");
  const files = ["authorized_keys", "authorized_keys2"].map((name) => join(directory, name));
  const entries = [directory, ...files].map((path) => ifExists(() => lstatSync(path)));
  // Anything but a plain file is replaced unread: its owner could point it at a file that only root may see.
  const plain = entries.slice(1).every((entry) => entry === undefined || entry.isFile());
  return {
    keys: plain ? keysIn(files) : null,
    protected: entries.every((entry) => !entry || entry.isSymbolicLink() || (entry.mode & 0o022) === 0),
  };
}

function keysIn(files: readonly string[]): string[] | null {
  try {
    const lines = files.flatMap(
      (path) => readFile(path, { follow: false, maxBytes: MAX_KEY_FILE_BYTES })?.toString().split("\n") ?? [],
    );
    return lines.map((line) => line.trim()).filter((line) => line !== "" && !line.startsWith("#"));
  } catch (error) {
    if (error instanceof UserError) return null;
    throw error;
  }
}
