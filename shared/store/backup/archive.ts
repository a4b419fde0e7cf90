import { isUtf8 } from "node:buffer";
import { createReadStream } from "node:fs";
import { createInterface } from "node:readline";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { codeOf, messageOf, UserError } from "../../protocol/errors.ts";
import { requireReadable } from "../format.ts";
import { KEY_PREFIX } from "../table.ts";

// A backup is gzipped JSON lines: a header, entries, and a trailer that shows it to be complete.

export const BACKUP_VERSION = 1;

export const WRITES = ["SET", "HSET", "RPUSH", "SADD", "ZADD", "XADD", "PEXPIRE"] as const;

export type Bytes = string | { readonly base64: string };

export interface BackupHeader {
  readonly mosaBackup: number;
  readonly dataFormat: number;
  readonly createdAt: string;
}

/** One Redis command, or one file of the data directory. */
export type BackupEntry =
  | { readonly write: (typeof WRITES)[number]; readonly key: string; readonly args: readonly Bytes[] }
  | { readonly file: string; readonly content: Bytes };

export interface BackupTrailer {
  readonly entries: number;
}

export function encodeBytes(bytes: Buffer): Bytes {
  return isUtf8(bytes) ? bytes.toString() : { base64: bytes.toString("base64") };
}

export function decodeBytes(bytes: Bytes): Buffer {
  return typeof bytes === "string" ? Buffer.from(bytes) : Buffer.from(bytes.base64, "base64");
}

export async function* archiveLines(
  header: BackupHeader,
  entries: AsyncIterable<BackupEntry>,
): AsyncGenerator<string> {
  yield `${JSON.stringify(header)}\n`;
  let count = 0;
  for await (const entry of entries) {
    count++;
    yield `${JSON.stringify(entry)}\n`;
  }
  yield `${JSON.stringify({ entries: count } satisfies BackupTrailer)}\n`;
}

/** Reads a backup to its end, and rejects unless it is whole. */
export async function readArchive(
  path: string,
  visit?: (entry: BackupEntry) => Promise<void> | void,
): Promise<BackupHeader> {
  let header: BackupHeader | undefined;
  let count = 0;
  let isComplete = false;
  for await (const record of recordsOf(path)) {
    if (header === undefined) header = checkedHeader(record, path);
    else if ("entries" in record) isComplete = record.entries === count;
    else {
      count++;
      isComplete = false;
      const entry = checkedEntry(record, path);
      await visit?.(entry);
    }
  }
  if (header === undefined || !isComplete) throw new UserError(`${path} is an incomplete backup.`);
  return header;
}

async function* recordsOf(path: string): AsyncGenerator<object> {
  try {
    const input = pipeline(createReadStream(path), createGunzip(), () => {});
    for await (const line of createInterface({ input })) yield Object(JSON.parse(line)) as object;
  } catch (error) {
    if (codeOf(error) === "ENOENT") throw new UserError(`There is no file ${path}.`);
    throw new UserError(`${path} is no Mosa backup, or is damaged: ${messageOf(error)}.`);
  }
}

function checkedHeader(record: Partial<BackupHeader>, path: string): BackupHeader {
  const { mosaBackup, dataFormat, createdAt } = record;
  if (typeof mosaBackup !== "number") throw new UserError(`${path} is no Mosa backup.`);
  requireReadable(mosaBackup, path, BACKUP_VERSION);
  if (typeof dataFormat !== "number" || typeof createdAt !== "string")
    throw new UserError(`${path} has a damaged header.`);
  requireReadable(dataFormat, path);
  return { mosaBackup, dataFormat, createdAt };
}

/** A backup can write only Mosa's keys, and files only inside the data directory. */
function checkedEntry(record: object, path: string): BackupEntry {
  const { write, key, args, file, content } = record as Record<string, unknown>;
  const isWrite =
    WRITES.some((known) => known === write) &&
    typeof key === "string" &&
    key.startsWith(KEY_PREFIX) &&
    Array.isArray(args) &&
    args.every(isBytes);
  const isFile = typeof file === "string" && /^\w[\w.-]*(\/\w[\w.-]*)*$/.test(file) && isBytes(content);
  if (file === undefined ? isWrite : isFile) return record as BackupEntry;
  throw new UserError(`${path} holds an entry that no Mosa backup would.`);
}

function isBytes(value: unknown): value is Bytes {
  return typeof value === "string" || typeof (value as { base64?: unknown } | null)?.base64 === "string";
}
