import { deflateRawSync, inflateRawSync } from "node:zlib";

const PLAIN = 0;
const DEFLATED = 1;

// Below this, compressing costs more time than it saves memory.
const DEFLATE_FROM_BYTES = 1024;

/** Content behind one byte that says how it is encoded. */
export function pack(content: string | Uint8Array): Buffer {
  const bytes = typeof content === "string" ? Buffer.from(content) : content;
  return bytes.length < DEFLATE_FROM_BYTES
    ? Buffer.concat([Buffer.of(PLAIN), bytes])
    : Buffer.concat([Buffer.of(DEFLATED), deflateRawSync(bytes, { level: 1 })]);
}

export function unpack(packed: Buffer): Buffer {
  return packed[0] === DEFLATED ? inflateRawSync(packed.subarray(1)) : packed.subarray(1);
}
