import { UserError } from "../../../protocol/errors.ts";
import type { Json } from "../../../protocol/json.ts";
import { defineBuiltin } from "../../descriptors/builtin.ts";
import { defineProbe } from "../../descriptors/probe.ts";
import { anything, safeName } from "../../descriptors/readers.ts";
import type { TypeDescriptor } from "../../descriptors/type.ts";
import manifest from "./package.ms";

const packageName = safeName("a package's name");

const APT_FLAGS = ["--no-start", "--install-recommends", "--no-install-recommends"];

export const packages: TypeDescriptor = {
  manifests: { "package.ms": manifest },
  probes: [
    defineProbe({
      kind: "deb",
      subject: packageName,
      fields: ["installed", "present", "purged", "version", "held"],
      load: async () => (await import("./dpkg.ts")).observeDeb,
    }),
    defineProbe({
      kind: "deb_update",
      subject: packageName,
      fields: ["latest"],
      load: async () => (await import("./apt-index.ts")).observeDebUpdate,
    }),
    defineProbe({
      kind: "apt_index",
      subject: anything,
      fields: ["fresh"],
      load: async () => (await import("./apt-index.ts")).observeIndex,
    }),
    defineProbe({
      kind: "rpm",
      subject: packageName,
      fields: ["installed", "present", "epoch", "version", "release"],
      load: async () => (await import("./rpm.ts")).observeRpm,
    }),
    defineProbe({
      kind: "rpm_update",
      subject: packageName,
      fields: ["latest"],
      load: async () => (await import("./rpm.ts")).observeRpmUpdate,
    }),
  ],
  builtins: [
    defineBuiltin({
      name: "mosa:apt",
      operands: { action: aptAction },
      rest: (words, { action }) => (action === "update" ? [] : words.map(flagOrPackage)),
      load: async () => (await import("./apt.ts")).apt,
    }),
  ],
};

function aptAction(word: Json | undefined): "update" | "install" | "remove" | "purge" {
  if (word === "update" || word === "install" || word === "remove" || word === "purge") return word;
  throw new UserError("mosa:apt takes update, install, remove or purge");
}

function flagOrPackage(word: string): string {
  return APT_FLAGS.includes(word) ? word : safeName("a package")(word);
}
