import { defineBuiltin } from "../../descriptors/builtin.ts";
import { defineProbe } from "../../descriptors/probe.ts";
import { absolutePath, flag, map, optional, text } from "../../descriptors/readers.ts";
import type { TypeDescriptor } from "../../descriptors/type.ts";
import manifest from "./line.ms";

export const line: TypeDescriptor = {
  manifests: { "line.ms": manifest },
  probes: [
    defineProbe({
      kind: "line",
      subject: map({ path: absolutePath, text, match: text }),
      fields: ["present", "others"],
      load: async () => (await import("./edit.ts")).observeLine,
    }),
  ],
  builtins: [
    defineBuiltin({
      name: "mosa:line",
      operands: { path: absolutePath },
      options: { match: optional(text), absent: flag },
      load: async () => (await import("./edit.ts")).editLine,
      loadDiff: async () => (await import("./edit.ts")).diffOfEdit,
    }),
  ],
};
