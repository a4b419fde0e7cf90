import type { Policy } from "../../protocol/policy/policy.ts";
import type { DiagnosticList } from "../diagnostics/list.ts";
import type { SourceFile } from "../diagnostics/span.ts";
import { didYouMean, listed, quoted } from "../diagnostics/wording.ts";
import { editionOf } from "../edition.ts";
import { decodeSource } from "../parser/decode.ts";
import type { DataEntry } from "../resolver/data/entry.ts";
import type { Layer } from "../resolver/data/layer.ts";
import { invalidSetting, readEntries } from "./entries.ts";
import { type IgnorePattern, readIgnore } from "./ignore.ts";
import { readLayers } from "./layers.ts";
import { type ModuleSetting, readModules, refuseCredentials } from "./modules.ts";

export const SETTINGS_FILE = "mosa.yaml";

/** What a policy's `mosa.yaml` says. */
export interface PolicySettings {
  readonly isPresent: boolean;
  /** Whose things these are, in a node's ledger. */
  readonly name: string | undefined;
  readonly prune: boolean;
  /** Most specific first. */
  readonly data: readonly Layer[];
  readonly modules: readonly ModuleSetting[];
  readonly ignore: readonly IgnorePattern[];
}

const NO_SETTINGS: PolicySettings = {
  isPresent: false,
  name: undefined,
  prune: false,
  data: [],
  modules: [],
  ignore: [],
};

const KEYS: readonly string[] = [
  "name",
  "prune",
  "data",
  "modules",
  "ignore",
] satisfies (keyof PolicySettings)[];
const NAME = /^[A-Za-z0-9][\w.-]{0,63}$/;

/** In a revision from before there were settings, the file is like any other. */
export async function settingsOf(
  { files, library }: Policy,
  diagnostics: DiagnosticList,
): Promise<PolicySettings> {
  return readSettings(editionOf(library).pruning ? files.get(SETTINGS_FILE) : undefined, diagnostics);
}

/** Reads a `mosa.yaml`, if there is one. `prefix` is what its path starts with. */
export async function readSettings(
  bytes: Uint8Array | undefined,
  diagnostics: DiagnosticList,
  prefix = "",
): Promise<PolicySettings> {
  const file =
    bytes && diagnostics.attempt(() => refuseCredentials(decodeSource(prefix + SETTINGS_FILE, bytes)));
  return file ? settingsIn(file, diagnostics) : NO_SETTINGS;
}

async function settingsIn(file: SourceFile, diagnostics: DiagnosticList): Promise<PolicySettings> {
  const entries = await readEntries(file, diagnostics);
  for (const [key, entry] of entries) {
    if (KEYS.includes(key)) continue;
    const suggestion = didYouMean(key, KEYS, String) ?? `It takes ${listed(KEYS, "and")}.`;
    diagnostics.error(invalidSetting(`${SETTINGS_FILE} has no key ${quoted(key)}.`, entry, suggestion));
  }
  const read = <T>(key: string, reader: (entry: DataEntry) => T): T | undefined => {
    const entry = entries.get(key);
    return entry && diagnostics.attempt(() => reader(entry));
  };
  return {
    isPresent: true,
    name: read("name", readName),
    prune: read("prune", (entry) => readPrune(entry, entries.has("name"))) ?? false,
    data: read("data", readLayers) ?? [],
    modules: read("modules", readModules) ?? [],
    ignore: read("ignore", readIgnore) ?? [],
  };
}

function readName(entry: DataEntry): string {
  if (typeof entry.value === "string" && NAME.test(entry.value)) return entry.value;
  throw invalidSetting(
    "name is a string of up to 64 letters, digits, '_', '.' and '-', such as site.",
    entry,
  );
}

function readPrune(entry: DataEntry, hasName: boolean): boolean {
  if (typeof entry.value !== "boolean") throw invalidSetting("prune is true or false.", entry);
  if (hasName || !entry.value) return entry.value;
  const suggestion = "Add a line such as 'name: site'. No other policy on a node may have that name.";
  throw invalidSetting("A policy that prunes needs a name.", entry, suggestion);
}
