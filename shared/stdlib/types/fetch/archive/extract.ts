import { closeSync, openSync, readdirSync, readSync } from "node:fs";
import type { BuiltinCall } from "../../../../host/executor/builtin-call.ts";
import { NothingChangedError } from "../../../../host/files/errors.ts";
import type { Handle } from "../../../../host/files/handle.ts";
import { requireProgram } from "../../../../host/process/environment.ts";

/** Either variable would add flags of its own. */
const NO_DEFAULT_FLAGS = { TAR_OPTIONS: "", UNZIP: "", UNZIPOPT: "" };
const UNZIP_WARNING = 1;
const ZIP_MAGIC = "504b0304";
/** BusyBox's tar must be told the compression. GNU tar recognizes these and more by itself. */
const COMPRESSIONS = [
  { magic: "1f8b08", flag: "-z" },
  { magic: "425a68", flag: "-j" },
  { magic: "fd377a585a00", flag: "-J" },
];

export interface Extraction {
  readonly file: string;
  /** An empty directory that `user` can write to. */
  readonly directory: Handle;
  readonly strip: number;
  readonly user: string | undefined;
}

/** Runs a shell script with the archive as `$1`, and gives its exit status. */
type RunScript = (script: string) => Promise<number>;

/** Extracts with the node's own tar or unzip. Gives the number of leading directories that are still to be dropped. */
export async function extract(extraction: Extraction, call: BuiltinCall): Promise<number> {
  const { file, directory, strip, user } = extraction;
  const options = { cwd: directory.pinned, user, env: NO_DEFAULT_FLAGS };
  const run: RunScript = (script) => call.run(["sh", "-c", `umask 022; ${script}`, "sh", file], options);
  const magic = magicOf(file);
  if (magic.startsWith(ZIP_MAGIC)) {
    await extractZip(run);
    return strip;
  }
  await extractTar(run, extraction, COMPRESSIONS.find((each) => magic.startsWith(each.magic))?.flag ?? "");
  return 0;
}

/** Uses only flags that GNU tar and BusyBox share. With `-o`, the archive's owners are not restored. */
async function extractTar(
  run: RunScript,
  { directory, strip }: Extraction,
  compression: string,
): Promise<void> {
  requireProgram("tar");
  const exit = await run(
    `exec tar -x -o ${compression} -f "$1"${strip === 0 ? "" : ` --strip-components=${strip}`}`,
  );
  if (exit !== 0) throw new NothingChangedError(`tar exited with ${exit}`);
  // GNU tar takes any content that is shorter than one of its blocks for an empty archive.
  if (
    readdirSync(directory.pinned).length === 0 &&
    (await run(`[ -n "$(tar -t ${compression} -f "$1")" ]`)) !== 0
  )
    throw new NothingChangedError("it is neither a zip nor a tar archive with anything in it");
}

async function extractZip(run: RunScript): Promise<void> {
  requireProgram("unzip");
  // unzip would read the archive's own name as a pattern.
  const unzip = (flags: string): Promise<number> => run(`exec unzip ${flags} /proc/self/fd/3 3< "$1"`);
  const exit = await unzip("-q -o");
  // A warning may be about backslashes, or about files that were skipped. Only the latter fail a test too.
  if (exit === 0 || (exit === UNZIP_WARNING && (await unzip("-qq -t")) === 0)) return;
  throw new NothingChangedError(`unzip exited with ${exit}`);
}

/** The first bytes of a file, in hexadecimal. */
function magicOf(file: string): string {
  const descriptor = openSync(file, "r");
  try {
    const magic = Buffer.alloc(6);
    readSync(descriptor, magic);
    return magic.toString("hex");
  } finally {
    closeSync(descriptor);
  }
}
