import { defineBuiltin } from "../../descriptors/builtin.ts";
import { defineProbe } from "../../descriptors/probe.ts";
import { absolutePath, anyText, flag, mapOf, optional } from "../../descriptors/readers.ts";
import type { TypeDescriptor } from "../../descriptors/type.ts";
import manifest from "./line.ms";
import { lineRules } from "./thing.ts";

export const line: TypeDescriptor = {
  manifests: { "line.ms": manifest },
  things: [{ ...lineRules, load: async () => (await import("./keeper.ts")).lineKeeper }],
  probes: [
    defineProbe({
      kind: "line",
      subject: mapOf({ path: absolutePath, text: anyText, match: anyText, above: anyText }),
      fields: ["present", "others"],
      load: async () => (await import("./edit.ts")).observeLine,
    }),
  ],
  builtins: [
    defineBuiltin({
      name: "mosa:line",
      operands: { path: absolutePath },
      options: { match: optional(anyText), above: optional(anyText), absent: flag },
      load: async () => (await import("./edit.ts")).editLine,
      loadDiff: async () => (await import("./edit.ts")).diffOfEdit,
      effect: ({ path, match, absent }) => ({
        does: absent ? "remove-text" : "add-text",
        path,
        match,
      }),
    }),
  ],
};
