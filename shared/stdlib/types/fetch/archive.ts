import { chmodSync, chownSync, closeSync, existsSync, openSync, readSync } from "node:fs";
import { dirname } from "node:path";
import { type BuiltinCall, mustRun } from "../../../host/executor/builtin-call.ts";
import { NothingChangedError } from "../../../host/files/errors.ts";
import { makeDirectory } from "../../../host/files/make-directory.ts";
import { readFile } from "../../../host/files/read-file.ts";
import { removePath } from "../../../host/files/remove.ts";
import { writeFile } from "../../../host/files/write-file.ts";
import type { Hash } from "../../../protocol/hash.ts";
import { checksumOf, verifyChecksum } from "./checksum.ts";
import { withDownload } from "./download.ts";

/** Records what was unpacked. It lies among the files, so that deleting their directory unpacks them again. */
interface Receipt {
  /** Null until the unpacking is complete. */
  readonly sha256: Hash | null;
  /** The directory did not exist before, so it may go when the archive does. */
  readonly created: boolean;
}

interface UnpackArguments {
  /** The receipt's path. The archive is unpacked into its directory. */
  readonly receipt: string;
  /** The archive's path. Without it, the archive is downloaded. */
  readonly path: string | undefined;
  readonly sha256: string | undefined;
  readonly strip: string | undefined;
  readonly owner: string | undefined;
}

export async function observeArchive(subject: {
  receipt: string;
  archive: string | undefined;
}): Promise<{ unpacked: boolean; sha256: Hash | null }> {
  const { archive } = subject;
  const receipt = readReceipt(subject.receipt);
  const sha256 = receipt?.sha256 ?? null;
  if (archive === undefined || receipt === undefined) return { unpacked: receipt !== undefined, sha256 };
  // An archive that was deleted after it was unpacked is no reason to start again.
  return { unpacked: sha256 !== null && sha256 === ((await checksumOf(archive)) ?? sha256), sha256 };
}

export async function unpack(args: UnpackArguments, call: BuiltinCall): Promise<"changed"> {
  if (args.path === undefined) await withDownload(call, (file) => unpackDownload(call, args, file));
  else await unpackFile(call, args, args.path);
  return "changed";
}

async function unpackDownload(call: BuiltinCall, args: UnpackArguments, file: string): Promise<void> {
  // The user who unpacks it may read it, and nobody else.
  const { owner } = args;
  if (owner !== undefined) chownSync(file, await call.workspace.accounts.users.idOf(owner), -1);
  chmodSync(file, 0o400);
  chmodSync(dirname(file), 0o711);
  await unpackFile(call, args, file);
}

async function unpackFile(call: BuiltinCall, args: UnpackArguments, file: string): Promise<void> {
  const sha256 = await verifyChecksum(file, args.sha256);
  const { receipt, owner, strip = "0" } = args;
  const directory = dirname(receipt);
  const command = unpackingCommand(file, directory, strip);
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

export async function removeUnpacked({ receipt }: { receipt: string }): Promise<"changed"> {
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
