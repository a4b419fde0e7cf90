import { UserError } from "../../../protocol/errors.ts";
import { isJsonObject, type Json } from "../../../protocol/json.ts";
import { defineBuiltin } from "../../descriptors/builtin.ts";
import { defineProbe } from "../../descriptors/probe.ts";
import { absolutePath, anyText, mapOf, safeName } from "../../descriptors/readers.ts";
import type { TypeDescriptor } from "../../descriptors/type.ts";
import manifest from "./git.ms";
import { checkoutRules } from "./thing.ts";

export const git: TypeDescriptor = {
  manifests: { "git.ms": manifest },
  things: [{ ...checkoutRules, load: async () => (await import("./keeper.ts")).checkoutKeeper }],
  probes: [
    defineProbe({
      kind: "git",
      subject: mapOf({
        path: absolutePath,
        repository: safeName("a repository"),
        revision: safeName("a revision"),
        user: anyText,
        env: variables,
        status: (value) => value === true,
        submodules: (value) => value === true,
      }),
      fields: ["exists", "repository", "revision", "modified", "submodules"],
      load: async () => (await import("./probes.ts")).observeCheckout,
    }),
  ],
  builtins: [
    defineBuiltin({
      name: "mosa:chown-checkout",
      operands: { path: absolutePath, owner: safeName("a user") },
      load: async () => (await import("./chown.ts")).chownCheckout,
    }),
  ],
};

/** Environment variables. Those that are undefined, or are no scalar, are left out. */
function variables(env: Json | undefined): Record<string, string> {
  if (env === undefined || env === null) return {};
  if (!isJsonObject(env)) throw new UserError("env is a map");
  return Object.fromEntries(
    Object.entries(env).flatMap(([key, value]) => (typeof value === "object" ? [] : [[key, String(value)]])),
  );
}
