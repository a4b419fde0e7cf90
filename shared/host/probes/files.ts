import { createHash } from "node:crypto";
import {
  closeSync,
  constants,
  createReadStream,
  lstatSync,
  openSync,
  readlinkSync,
  readSync,
  type Stats,
  statSync,
} from "node:fs";
import { codeOf, UserError } from "../../protocol/errors.ts";
import { type Hash, sha256 } from "../../protocol/hash.ts";
import { isJsonObject, type Json } from "../../protocol/json.ts";
import type { Observation } from "../../protocol/probe.ts";
import { type Account, Accounts } from "../files/accounts.ts";
import { isMissing } from "../files/errors.ts";
import type { ProbeContext } from "./probe-kind.ts";

const ABSENT: Observation = { exists: false, type: "absent" };
/** Larger files are hashed as a stream, which leaves the event loop free. */
const SMALL_FILE_BYTES = 1024 * 1024;
/** Not blocking, in case the file became a FIFO since it was looked at. */
const READ_FLAGS = constants.O_RDONLY | constants.O_NONBLOCK;

export function observePath(subject: Json, context: ProbeContext): Observation | Promise<Observation> {
  return observeEntry(subject, context, false);
}

export function observeFile(subject: Json, context: ProbeContext): Observation | Promise<Observation> {
  return observeEntry(subject, context, true);
}

/** Answers without a promise where it can: this runs once for every file of every run. */
function observeEntry(
  subject: Json,
  context: ProbeContext,
  withContent: boolean,
): Observation | Promise<Observation> {
  const path = absolutePath(subject);
  const stats = statsOf(lstatSync, path);
  if (stats === undefined) return ABSENT;
  const followed = stats.isSymbolicLink() ? statsOf(statSync, path) : stats;
  const { users, groups } = context.once(newAccounts);
  const owner = users.find(String(stats.uid));
  const group = groups.find(String(stats.gid));
  const content = withContent && followed?.isFile() ? hashFile(path, followed.size, context) : undefined;
  const entry = { path, stats, exists: followed !== undefined };
  if (owner instanceof Promise || group instanceof Promise || content instanceof Promise) {
    return Promise.all([owner, group, content]).then((found) => describe(entry, ...found));
  }
  return describe(entry, owner, group, content);
}

function describe(
  { path, stats, exists }: { path: string; stats: Stats; exists: boolean },
  owner: Account | undefined,
  group: Account | undefined,
  content: Hash | undefined,
): Observation {
  const fields: Record<string, Json> = {
    exists,
    type: typeOf(stats),
    mode: (stats.mode & 0o7777).toString(8).padStart(4, "0"),
    owner: owner?.name ?? String(stats.uid),
    group: group?.name ?? String(stats.gid),
    uid: stats.uid,
    gid: stats.gid,
  };
  if (stats.isSymbolicLink()) fields.target = readlinkSync(path);
  if (content !== undefined) fields.content = content;
  return fields;
}

function typeOf(stats: Stats): string {
  if (stats.isFile()) return "file";
  if (stats.isDirectory()) return "directory";
  return stats.isSymbolicLink() ? "link" : "other";
}

function statsOf(stat: typeof statSync, path: string): Stats | undefined {
  try {
    return stat(path, { throwIfNoEntry: false });
  } catch (error) {
    if (isMissing(error) || codeOf(error) === "ELOOP") return undefined;
    throw error;
  }
}

function hashFile(path: string, size: number, context: ProbeContext): Hash | Promise<Hash> {
  if (size >= SMALL_FILE_BYTES) return hashStream(path);
  const buffer = context.once(newBuffer);
  const descriptor = openSync(path, READ_FLAGS);
  try {
    // Files in /proc and /sys give no true size, so only a read of nothing marks their end.
    let length = 0;
    let count: number;
    do {
      count = readSync(descriptor, buffer, length, buffer.length - length, null);
      length += count;
    } while (count > 0 && length !== size);
    return sha256(buffer.subarray(0, length));
  } finally {
    closeSync(descriptor);
  }
}

export async function hashStream(path: string): Promise<Hash> {
  const hash = createHash("sha256");
  const stream = createReadStream("", { fd: openSync(path, READ_FLAGS), highWaterMark: SMALL_FILE_BYTES });
  for await (const chunk of stream) hash.update(chunk as Buffer);
  return hash.digest("hex");
}

function newAccounts(): Accounts {
  return new Accounts();
}

function newBuffer(): Buffer {
  return Buffer.allocUnsafe(SMALL_FILE_BYTES);
}

export function absolutePath(value: Json | undefined): string {
  if (typeof value === "string" && value.startsWith("/")) return value;
  throw new UserError(`${JSON.stringify(value ?? null)} is not an absolute path`);
}

export async function observeLine(subject: Json): Promise<Observation> {
  const { path, text, match } = isJsonObject(subject) ? subject : {};
  const [{ lineRule, surveyLines }, { readFile }] = await Promise.all([
    import("../files/lines.ts"),
    import("../files/read-file.ts"),
  ]);
  const rule = await lineRule(
    typeof text === "string" ? text : undefined,
    typeof match === "string" ? match : undefined,
  );
  return surveyLines(readFile(absolutePath(path)), rule);
}

export async function observeUnmanaged(subject: Json): Promise<Observation> {
  const { path, keep } = isJsonObject(subject) ? subject : {};
  const directory = absolutePath(path);
  if (!statsOf(lstatSync, directory)?.isDirectory()) return { files: [] };
  const { unmanagedEntries } = await import("../files/remove.ts");
  return { files: unmanagedEntries(directory, Array.isArray(keep) ? keep.map(String) : []).map(String) };
}
