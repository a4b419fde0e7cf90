import { lstatSync } from "node:fs";
import { dirname } from "node:path";
import { isOtherUser } from "../../../../host/files/location.ts";
import { readFile } from "../../../../host/files/read-file.ts";
import { writeFile } from "../../../../host/files/write-file.ts";
import type { Hash } from "../../../../protocol/hash.ts";
import { isJsonObject, type Json } from "../../../../protocol/json.ts";
import { type ArchiveEntry, DIRECTORY_STAMP, ENTRY_ORIGINS, statsAt } from "./entry.ts";
import { below } from "./raw-path.ts";

const MAX_BYTES = 256 * 1024 * 1024;
const RECEIPT_NAME = /(^|\/)\.mosa-archive-[0-9a-f]{8}$/;
const NOT_BELOW = /(^|\/)\.{0,2}(\/|$)|\0/;

/** Records what was unpacked. It lies among the files, so that it goes with their directory. */
export interface Receipt {
  /** Null until the unpacking is complete. */
  readonly sha256: Hash | null;
  /** The first release recorded no `strip`, and no entry but the directory itself. */
  readonly strip: number | undefined;
  readonly owner: { readonly name: string; readonly uid: number } | undefined;
  /** Higher than that of the other archives around when it was unpacked. */
  readonly sequence: number;
  /** A directory comes before what is in it. */
  readonly entries: readonly ArchiveEntry[];
}

export function isReceiptName(path: string): boolean {
  return RECEIPT_NAME.test(path);
}

export function listsFiles(receipt: Receipt): boolean {
  return receipt.strip !== undefined;
}

/** Whether the directory did not exist before an archive was unpacked in it. */
export function madeDirectory({ entries }: Receipt): boolean {
  return entries.some(({ path, origin }) => path === "." && origin !== "found");
}

/** A receipt that makes no sense counts as none, so the archive is unpacked again. */
export function readReceipt(path: string): Receipt | undefined {
  const text = readFile(path, { follow: false, maxBytes: MAX_BYTES })?.toString();
  if (text === undefined) return undefined;
  const receipt = text.startsWith("{") ? parse(text) : parseFirstFormat(text);
  const author = lstatSync(path).uid;
  return receipt && isOtherUser(author) ? limitedTo(author, receipt, dirname(path)) : receipt;
}

export function writeReceipt(path: string, receipt: Receipt): Promise<void> {
  return writeLine(path, JSON.stringify(receipt));
}

/** Has an archive of the first release unpacked again, if it is ever asked for. */
export function markUnfinished(path: string, receipt: Receipt): Promise<void> {
  return writeLine(path, `unfinished ${madeDirectory(receipt) ? "created" : "shared"}`);
}

async function writeLine(path: string, line: string): Promise<void> {
  await writeFile(path, Buffer.from(`${line}\n`), {
    mode: 0o644,
    plain: true,
    owner: String(process.geteuid?.()),
  });
}

/** A receipt that another user could have written gives no right to delete what is not that user's. */
function limitedTo(author: number, receipt: Receipt, directory: string): Receipt {
  const entries = receipt.entries.map((entry): ArchiveEntry => {
    const uid = statsAt(below(directory, entry.path), lstatSync)?.uid ?? author;
    return uid === author ? entry : { ...entry, origin: "found" };
  });
  return { ...receipt, entries };
}

function parse(text: string): Receipt | undefined {
  let value: Json;
  try {
    value = JSON.parse(text) as Json;
  } catch {
    return undefined;
  }
  if (!isJsonObject(value)) return undefined;
  const { sha256, strip, owner = null, sequence, entries } = value;
  if (typeof strip !== "number" || typeof sequence !== "number") return undefined;
  if (!Array.isArray(entries) || !entries.every(isEntry)) return undefined;
  const { name, uid } = isJsonObject(owner) ? owner : {};
  return {
    sha256: hashOrNull(sha256),
    strip,
    owner: typeof name === "string" && typeof uid === "number" ? { name, uid } : undefined,
    sequence,
    entries: entries as ArchiveEntry[],
  };
}

function isEntry(value: Json): boolean {
  if (!isJsonObject(value)) return false;
  const { path, stamp, origin } = value;
  const isBelow = typeof path === "string" && (path === "." || !NOT_BELOW.test(path));
  return isBelow && typeof stamp === "string" && ENTRY_ORIGINS.some((known) => known === origin);
}

/** `HASH created`, or `HASH shared` if the directory was there before. */
function parseFirstFormat(text: string): Receipt | undefined {
  const [sha256, word] = text.trim().split(" ");
  if (word !== "created" && word !== "shared") return undefined;
  const origin = word === "created" ? "made" : "found";
  const entries = [{ path: ".", stamp: DIRECTORY_STAMP, origin }] as const;
  return { sha256: hashOrNull(sha256), strip: undefined, owner: undefined, sequence: 0, entries };
}

function hashOrNull(value: Json | undefined): Hash | null {
  return typeof value === "string" && /^[0-9a-f]{64}$/.test(value) ? value : null;
}
