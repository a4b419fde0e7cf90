import { UserError } from "../../../protocol/errors.ts";
import type { Json } from "../../../protocol/json.ts";
import { defineBuiltin } from "../../descriptors/builtin.ts";
import { defineProbe } from "../../descriptors/probe.ts";
import { anything, mapOf, safeName } from "../../descriptors/readers.ts";
import type { TypeDescriptor } from "../../descriptors/type.ts";
import aptManifest from "./package-apt.ms";
import dnfManifest from "./package-dnf.ms";
import manifest from "./package.ms";
import { packageRules, versionRules } from "./thing.ts";

const packageName = safeName("a package's name");

const APT_FLAGS = ["--no-start", "--install-recommends", "--no-install-recommends"];
const DNF_FLAGS = ["--setopt=install_weak_deps=true", "--setopt=install_weak_deps=false"];

export const packages: TypeDescriptor = {
  manifests: { "package.ms": manifest, "package-apt.ms": aptManifest, "package-dnf.ms": dnfManifest },
  things: [
    { ...packageRules, load: async () => (await import("./keeper.ts")).packageKeeper },
    { ...versionRules, load: async () => (await import("./version-keeper.ts")).versionKeeper },
  ],
  probes: [
    defineProbe({
      kind: "deb",
      subject: packageName,
      fields: ["installed", "present", "provided", "purged", "version", "held", "automatic"],
      load: async () => (await import("./deb-probes.ts")).observeDeb,
    }),
    defineProbe({
      kind: "deb_update",
      subject: packageName,
      fields: ["latest"],
      load: async () => (await import("./deb-probes.ts")).observeDebUpdate,
    }),
    defineProbe({
      kind: "deb_change",
      subject: mapOf({ name: packageName, to: safeName("a state or a version") }),
      fields: ["installed", "present", "purged", "version", "latest", "also_removed"],
      load: async () => (await import("./deb-probes.ts")).observeDebChange,
    }),
    defineProbe({
      kind: "deb_virtual",
      subject: packageName,
      fields: ["providers"],
      load: async () => (await import("./deb-probes.ts")).observeDebVirtual,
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
      fields: ["installed", "present", "epoch", "version", "release", "several", "providers"],
      load: async () => (await import("./rpm-probes.ts")).observeRpm,
    }),
    defineProbe({
      kind: "rpm_version",
      subject: mapOf({ name: packageName, version: safeName("a version") }),
      fields: ["installed"],
      load: async () => (await import("./rpm-probes.ts")).observeRpmVersion,
    }),
    defineProbe({
      kind: "rpm_removal",
      subject: packageName,
      fields: ["present", "also_removed"],
      load: async () => (await import("./rpm-probes.ts")).observeRpmRemoval,
    }),
    defineProbe({
      kind: "rpm_update",
      subject: packageName,
      fields: ["latest"],
      load: async () => (await import("./rpm-probes.ts")).observeRpmUpdate,
    }),
  ],
  builtins: [
    defineBuiltin({
      name: "mosa:apt",
      operands: { action: aptAction },
      rest: (words, { action }) => (action === "update" ? [] : flagsAndPackages(words, APT_FLAGS)),
      hasIncidentalInput: true,
      load: async () => (await import("./apt.ts")).apt,
    }),
    defineBuiltin({
      name: "mosa:apt-manual",
      operands: {},
      rest: (words) => words.map(packageName),
      load: async () => (await import("./apt-mark.ts")).aptManual,
    }),
    defineBuiltin({
      name: "mosa:dnf",
      operands: { action: dnfAction },
      rest: dnfWords,
      hasIncidentalInput: true,
      load: async () => (await import("./dnf.ts")).dnf,
    }),
  ],
};

function aptAction(word: Json | undefined): "update" | "install" | "remove" | "purge" {
  if (word === "update" || word === "install" || word === "remove" || word === "purge") return word;
  throw new UserError("mosa:apt takes update, install, remove or purge");
}

function dnfAction(word: Json | undefined): "install" | "upgrade" | "remove" {
  if (word === "install" || word === "upgrade" || word === "remove") return word;
  throw new UserError("mosa:dnf takes install, upgrade or remove");
}

/** Without a package, dnf would upgrade them all. */
function dnfWords(words: readonly string[]): string[] {
  if (words.every((word) => DNF_FLAGS.includes(word))) throw new UserError("mosa:dnf needs a package");
  return flagsAndPackages(words, DNF_FLAGS);
}

function flagsAndPackages(words: readonly string[], flags: readonly string[]): string[] {
  return words.map((word) => (flags.includes(word) ? word : safeName("a package")(word)));
}
