import { createHash } from "node:crypto";
import { closeSync, constants, createReadStream, openSync, readSync } from "node:fs";
import { type Hash, sha256 } from "../../protocol/hash.ts";

/** Larger files are hashed as a stream, which leaves the event loop free. */
const SMALL_FILE_BYTES = 1024 * 1024;
/** Not blocking, in case the file became a FIFO since it was looked at. */
const READ_FLAGS = constants.O_RDONLY | constants.O_NONBLOCK;

/** Hashes many files through one buffer. */
export class FileHasher {
  private readonly buffer = Buffer.allocUnsafe(SMALL_FILE_BYTES);

  /** A small file is hashed at once, without a promise. */
  hash(path: string, size: number): Hash | Promise<Hash> {
    if (size >= SMALL_FILE_BYTES) return hashStream(path);
    const { buffer } = this;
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
}

export async function hashStream(path: string): Promise<Hash> {
  const hash = createHash("sha256");
  const stream = createReadStream("", { fd: openSync(path, READ_FLAGS), highWaterMark: SMALL_FILE_BYTES });
  for await (const chunk of stream) hash.update(chunk as Buffer);
  return hash.digest("hex");
}
