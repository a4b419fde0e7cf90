import { UserError } from "../../../protocol/errors.ts";
import type { Json } from "../../../protocol/json.ts";
import { defineBuiltin } from "../../descriptors/builtin.ts";
import { defineProbe } from "../../descriptors/probe.ts";
import { absolutePath, anyText, flag, mapOf, optional } from "../../descriptors/readers.ts";
import type { TypeDescriptor } from "../../descriptors/type.ts";
import manifest from "./file.ms";
import { pathRules, purgeRules } from "./thing.ts";

const PATH_FIELDS = ["exists", "type", "mode", "owner", "group", "uid", "gid", "target", "large"] as const;

/** The options of every builtin that makes a path. */
export const FILE_OPTIONS = {
  mode: optional(octalMode),
  owner: optional(anyText),
  group: optional(anyText),
  parents: flag,
  force: flag,
};

export const file: TypeDescriptor = {
  manifests: { "file.ms": manifest },
  things: [
    { ...pathRules, load: async () => (await import("./keeper.ts")).pathKeeper },
    { ...purgeRules, load: async () => (await import("./keeper.ts")).purgeKeeper },
  ],
  probes: [
    defineProbe({
      kind: "path",
      subject: absolutePath,
      fields: PATH_FIELDS,
      load: async () => (await import("./probes.ts")).observePath,
    }),
    defineProbe({
      kind: "file",
      subject: absolutePath,
      fields: [...PATH_FIELDS, "content"],
      load: async () => (await import("./probes.ts")).observeFile,
    }),
    defineProbe({
      kind: "unmanaged",
      subject: mapOf({
        path: absolutePath,
        keep: (names) => (Array.isArray(names) ? names.map(String) : []),
      }),
      fields: ["files", "large"],
      load: async () => (await import("./probes.ts")).observeUnmanaged,
    }),
  ],
  builtins: [
    defineBuiltin({
      name: "mosa:write",
      operands: { path: absolutePath },
      options: FILE_OPTIONS,
      rest: (validator) => validator,
      touchesOnlyItsPath: true,
      load: async () => (await import("./builtins.ts")).write,
      loadDiff: async () => (await import("./builtins.ts")).diffOfWrite,
      effect: ({ path }) => ({ does: "write", path }),
    }),
    defineBuiltin({
      name: "mosa:directory",
      operands: { path: absolutePath },
      options: FILE_OPTIONS,
      touchesOnlyItsPath: true,
      load: async () => (await import("./builtins.ts")).directory,
    }),
    defineBuiltin({
      name: "mosa:link",
      operands: { path: absolutePath },
      options: { ...FILE_OPTIONS, target: linkTarget },
      touchesOnlyItsPath: true,
      load: async () => (await import("./builtins.ts")).link,
    }),
    defineBuiltin({
      name: "mosa:remove",
      operands: { path: absolutePath },
      options: { force: flag },
      load: async () => (await import("./builtins.ts")).remove,
      effect: ({ path }) => ({ does: "delete", path }),
    }),
    defineBuiltin({
      name: "mosa:purge",
      operands: { path: absolutePath },
      options: {},
      rest: (namesToKeep) => namesToKeep,
      load: async () => (await import("./builtins.ts")).purge,
      effect: ({ path, rest }) => ({ does: "delete", path, sparing: rest }),
    }),
  ],
};

function octalMode(value: Json | undefined): number {
  const mode = anyText(value) ?? "";
  if (!/^[0-7]{3,4}$/.test(mode)) throw new UserError(`'${mode}' is no octal mode`);
  return Number.parseInt(mode, 8);
}

function linkTarget(value: Json | undefined): string {
  const target = anyText(value);
  if (!target) throw new UserError("a link needs target=");
  return target;
}
