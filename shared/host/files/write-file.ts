import {
  closeSync,
  fchmodSync,
  fchownSync,
  ftruncateSync,
  openSync,
  readFileSync,
  renameSync,
  unlinkSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { codeOf } from "../../protocol/errors.ts";
import {
  type Attributes,
  changeAt,
  type ChangeOptions,
  isUntrustedHardLink,
  type PathChange,
  refuseUntrustedHardLink,
  setAttributes,
  withDefaultsFrom,
} from "./change.ts";
import { asNothingChanged, NothingChangedError } from "./errors.ts";
import type { Handle } from "./handle.ts";
import { Location } from "./location.ts";
import { removeAt } from "./remove.ts";
import { syncDescriptor } from "./sync-group.ts";
import { TemporaryPath } from "./temporary-path.ts";

const DEFAULT_FILE_MODE = 0o644;

export interface WriteOptions extends ChangeOptions {
  /** Checks the new content under a temporary name, and throws to keep the old file. */
  readonly validateCandidate?: ((path: string) => Promise<void>) | undefined;
  /** Checks the new file in its place, and throws to put the old one back. */
  readonly validateInPlace?: (() => Promise<void>) | undefined;
}

/**
 * Replaces a file atomically and durably, and says whether it differed. Without `content`, a file that
 * exists keeps its own, and a missing one is made empty.
 */
export function writeFile(
  path: string,
  content: Uint8Array | undefined,
  options: WriteOptions = {},
): Promise<boolean> {
  return changeAt(path, "write", options, async (change) => {
    const { existing, directory } = change.location;
    if (existing?.stats.isFile() && (content === undefined || hasContent(directory, existing, content))) {
      refuseUntrustedHardLink(directory, existing);
      const changed = setAttributes(existing, withDefaultsFrom(existing.stats, change.attributes));
      if (changed) await change.syncs.metadata(existing);
      return changed;
    }
    if (content === undefined && existing?.stats.isSymbolicLink() && !change.force) {
      throw new NothingChangedError(`${path} is a link; give content, or force => true, to replace it`);
    }
    const undo = options.validateInPlace && prepareUndo(change);
    await replace(change, content ?? new Uint8Array(), options.validateCandidate);
    try {
      await options.validateInPlace?.();
    } catch (error) {
      await undo?.();
      await change.syncs.metadata(directory);
      throw asNothingChanged(error, `validate ${path}`);
    }
    return true;
  });
}

function hasContent(directory: Handle, file: Handle, content: Uint8Array): boolean {
  return (
    file.stats.size === content.length &&
    !isUntrustedHardLink(directory, file) &&
    readFileSync(file.pinned).equals(content)
  );
}

async function replace(
  change: PathChange,
  content: Uint8Array,
  validate?: (path: string) => Promise<void>,
): Promise<void> {
  const { location } = change;
  const { existing } = location;
  const inherits = existing?.stats.isFile() && !isUntrustedHardLink(location.directory, existing);
  const attributes =
    existing && inherits ? withDefaultsFrom(existing.stats, change.attributes) : change.attributes;
  const candidate = new TemporaryPath(location);
  try {
    await writeCandidate(candidate, content, { ...change, attributes });
    await validate?.(candidate.path);
    if (existing?.stats.isDirectory()) removeAt(location, change.force);
    renameSync(candidate.pinned, location.pinned);
  } catch (error) {
    candidate.remove();
    // A bind-mounted file, such as a container's /etc/hosts, cannot be renamed over.
    if (codeOf(error) === "EBUSY" && existing && inherits) return overwrite(existing, content, attributes);
    throw asNothingChanged(error, `write ${location.path}`);
  }
}

async function writeCandidate(
  candidate: TemporaryPath,
  content: Uint8Array,
  { attributes, syncs }: PathChange,
): Promise<void> {
  const { mode = DEFAULT_FILE_MODE, uid, gid } = attributes;
  const descriptor = candidate.create((path) => openSync(path, "wx", 0o600));
  try {
    writeFileSync(descriptor, content);
    if (uid !== undefined || gid !== undefined) fchownSync(descriptor, uid ?? -1, gid ?? -1);
    fchmodSync(descriptor, mode);
    await syncs.data(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Truncates only after writing, so that on a full disk the old content still has room to be put back. */
async function overwrite(file: Handle, content: Uint8Array, attributes: Attributes): Promise<void> {
  const old = readFileSync(file.pinned);
  const descriptor = openSync(file.pinned, "r+");
  try {
    setAttributes(file, attributes);
    writeInPlace(descriptor, content);
    await syncDescriptor(descriptor);
  } catch (error) {
    writeInPlace(descriptor, old);
    throw error;
  } finally {
    closeSync(descriptor);
  }
}

function writeInPlace(descriptor: number, content: Uint8Array): void {
  for (let done = 0; done < content.length;)
    done += writeSync(descriptor, content, done, content.length - done, done);
  ftruncateSync(descriptor, content.length);
}

/** Gives a function that puts a path back as it is now. */
function prepareUndo(change: PathChange): () => Promise<void> {
  const { directory, name, existing, pinned, path } = change.location;
  if (existing === undefined) return async () => unlinkSync(pinned);
  if (!existing.stats.isFile()) {
    throw new NothingChangedError(
      `${path} is not a regular file, so a failed validation could not put it back`,
    );
  }
  refuseUntrustedHardLink(directory, existing);
  const old = readFileSync(existing.pinned);
  const attributes = withDefaultsFrom(existing.stats, { mode: undefined, uid: undefined, gid: undefined });
  return async () => {
    const location = new Location(directory, name);
    await replace({ ...change, location, attributes }, old).finally(() => location.existing?.close());
  };
}
