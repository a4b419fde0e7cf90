import type { Json } from "../../../protocol/json.ts";
import { defineBuiltin } from "../../descriptors/builtin.ts";
import { defineProbe } from "../../descriptors/probe.ts";
import { absolutePath, anyText, optional } from "../../descriptors/readers.ts";
import type { TypeDescriptor } from "../../descriptors/type.ts";
import { FILE_OPTIONS } from "../file/type.ts";
import manifest from "./fetch.ms";

/** `download` and `archive`. */
export const fetching: TypeDescriptor = {
  manifests: { "fetch.ms": manifest },
  probes: [
    defineProbe({
      kind: "checksum",
      subject: absolutePath,
      fields: ["sha256"],
      load: async () => (await import("./checksum.ts")).observeChecksum,
    }),
    defineProbe({
      kind: "archive",
      subject: receiptAndArchive,
      fields: ["unpacked", "sha256"],
      load: async () => (await import("./archive.ts")).observeArchive,
    }),
  ],
  builtins: [
    defineBuiltin({
      name: "mosa:download",
      operands: { path: absolutePath },
      options: { ...FILE_OPTIONS, sha256: optional(anyText) },
      load: async () => (await import("./download.ts")).download,
    }),
    defineBuiltin({
      name: "mosa:unpack",
      operands: { receipt: absolutePath },
      options: {
        path: optional(absolutePath),
        sha256: optional(anyText),
        strip: optional(anyText),
        owner: optional(anyText),
      },
      load: async () => (await import("./archive.ts")).unpack,
    }),
    defineBuiltin({
      name: "mosa:remove-unpacked",
      operands: { receipt: absolutePath },
      load: async () => (await import("./archive.ts")).removeUnpacked,
    }),
  ],
};

/** A receipt's path, alone or in a list with the path of the archive that it should be for. */
function receiptAndArchive(subject: Json | undefined): { receipt: string; archive: string | undefined } {
  const [receipt, archive]: readonly (Json | undefined)[] = Array.isArray(subject) ? subject : [subject];
  return {
    receipt: absolutePath(receipt),
    archive: archive === undefined ? undefined : absolutePath(archive),
  };
}
