import { closeSync, ftruncateSync, openSync, readFileSync, writeSync } from "node:fs";
import { UserError } from "../../protocol/errors.ts";
import { type Attributes, setAttributes } from "./change.ts";
import { asNothingChanged } from "./errors.ts";
import type { Handle } from "./handle.ts";
import { syncDescriptor } from "./sync-group.ts";

/** For a file that cannot be renamed over. On a full disk, its old content is put back. */
export async function overwrite(file: Handle, content: Uint8Array, attributes: Attributes): Promise<void> {
  const old = readFileSync(file.pinned);
  const descriptor = openForWriting(file);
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

/** The kernel takes a value in one write, and may show it in another form. Such a file would never be as declared. */
export function overwriteKernelFile(file: Handle, content: Uint8Array, attributes: Attributes): void {
  const descriptor = openForWriting(file);
  try {
    writeSync(descriptor, content);
  } catch (error) {
    throw asNothingChanged(error, `write ${file.path}`);
  } finally {
    closeSync(descriptor);
  }
  setAttributes(file, attributes);
  const shown = readFileSync(file.pinned);
  if (shown.equals(content)) return;
  const advice = shown.equals(Buffer.concat([content, Buffer.from("\n")]))
    ? "with a final newline; add one to the content"
    : "in another form; declare that form, or use an exec with a guard";
  throw new UserError(`${file.path} was written, but the kernel shows it ${advice}`);
}

function openForWriting(file: Handle): number {
  try {
    return openSync(file.pinned, "r+");
  } catch (error) {
    throw asNothingChanged(error, `write ${file.path}`);
  }
}

/** Truncates only after writing, so that the old content keeps its room. */
function writeInPlace(descriptor: number, content: Uint8Array): void {
  for (let done = 0; done < content.length;)
    done += writeSync(descriptor, content, done, content.length - done, done);
  ftruncateSync(descriptor, content.length);
}
