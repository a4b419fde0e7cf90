import { chmodSync, chownSync, closeSync, existsSync, openSync, readSync } from "node:fs";
import { dirname } from "node:path";
import type { Hash } from "../../../protocol/hash.ts";
import type { Json } from "../../../protocol/json.ts";
import type { Observation } from "../../../protocol/probe.ts";
import { PathArguments } from "../../builtins/arguments.ts";
import { type BuiltinCall, NothingChangedError } from "../../builtins/builtin.ts";
import { makeDirectory } from "../../files/make-directory.ts";
import { readFile } from "../../files/read-file.ts";
import { removePath } from "../../files/remove.ts";
import { writeFile } from "../../files/write-file.ts";
import { absolutePath } from "../../probes/files.ts";
import { mustRun } from "../programs.ts";
import { checksumOf, verifyChecksum } from "./checksum.ts";
import { withDownload } from "./download.ts";

/** Kept among the unpacked files, so that deleting their directory makes the archive unpack again. */
interface Receipt {
  /** Null until the unpacking is complete. */
  readonly sha256: Hash | null;
  /** The directory did not exist before, so it may go when the archive does. */
  readonly created: boolean;
}

const KEYS = ["path", "sha256", "strip", "owner"] as const;
type Arguments = PathArguments<(typeof KEYS)[number]>;

/** The subject is a receipt, or a receipt and the archive that it should be for. */
export async function observeArchive(subject: Json): Promise<Observation> {
  const [receiptPath, archive] = (Array.isArray(subject) ? subject : [subject]).map(absolutePath);
  const receipt = readReceipt(absolutePath(receiptPath));
  const sha256 = receipt?.sha256 ?? null;
  if (archive === undefined || receipt === undefined) return { unpacked: receipt !== undefined, sha256 };
  // An archive that was deleted after it was unpacked is no reason to start again.
  return { unpacked: sha256 !== null && sha256 === ((await checksumOf(archive)) ?? sha256), sha256 };
}

/** `mosa:unpack RECEIPT KEY=VALUE…` unpacks beside the receipt. Without `path=`, it downloads. */
export async function unpack(call: BuiltinCall): Promise<"changed"> {
  const args = new PathArguments(call.args, KEYS);
  const path = args.text("path");
  if (path === undefined) await withDownload(call, (file) => unpackDownload(call, args, file));
  else await unpackFile(call, args, absolutePath(path));
  return "changed";
}

async function unpackDownload(call: BuiltinCall, args: Arguments, file: string): Promise<void> {
  // The user who unpacks it may read it, and nobody else.
  const owner = args.text("owner");
  if (owner !== undefined) chownSync(file, await call.workspace.accounts.users.idOf(owner), -1);
  chmodSync(file, 0o400);
  chmodSync(dirname(file), 0o711);
  await unpackFile(call, args, file);
}

async function unpackFile(call: BuiltinCall, args: Arguments, file: string): Promise<void> {
  const sha256 = await verifyChecksum(file, args.text("sha256"));
  const receipt = absolutePath(args.path);
  const directory = dirname(receipt);
  const owner = args.text("owner");
  const command = unpackingCommand(file, directory, args.text("strip") ?? "0");
  const missing = !existsSync(directory);
  const created = missing || readReceipt(receipt)?.created === true;
  if (missing) await makeDirectory(directory, { owner, parents: true });
  await writeReceipt(receipt, { sha256: null, created });
  await mustRun(call, command, { user: owner });
  await writeReceipt(receipt, { sha256, created });
}

function unpackingCommand(file: string, directory: string, strip: string): string[] {
  if (!isZip(file)) {
    const careful = ["--no-same-owner", "--no-same-permissions", "--no-overwrite-dir", "--no-unquote"];
    return [
      "tar",
      "--extract",
      ...careful,
      `--strip-components=${strip}`,
      `--file=${file}`,
      `--directory=${directory}`,
    ];
  }
  if (strip !== "0") throw new NothingChangedError("strip works only with tar archives");
  return ["unzip", "-q", "-o", file, "-d", directory];
}

function isZip(file: string): boolean {
  const descriptor = openSync(file, "r");
  try {
    const magic = Buffer.alloc(4);
    readSync(descriptor, magic);
    return magic.toString("latin1") === "PK\u0003\u0004";
  } finally {
    closeSync(descriptor);
  }
}

/** `mosa:remove-unpacked RECEIPT` */
export async function removeUnpacked(call: BuiltinCall): Promise<"changed"> {
  const receipt = absolutePath(call.args[0]);
  const directory = dirname(receipt);
  if (!readReceipt(receipt)?.created) {
    throw new NothingChangedError(
      `${directory} was there before the archive, so it stays; remove the archive's files, and ${receipt}, with 'file'`,
    );
  }
  await removePath(directory, { force: true });
  return "changed";
}

function readReceipt(path: string): Receipt | undefined {
  const [sha256 = "", origin] =
    readFile(path, { follow: false, maxBytes: 1024 })?.toString().trim().split(" ") ?? [];
  if (origin === undefined) return undefined;
  return { sha256: /^[0-9a-f]{64}$/.test(sha256) ? sha256 : null, created: origin === "created" };
}

async function writeReceipt(path: string, { sha256, created }: Receipt): Promise<void> {
  await writeFile(path, Buffer.from(`${sha256 ?? "unfinished"} ${created ? "created" : "shared"}\n`), {
    mode: 0o644,
  });
}
