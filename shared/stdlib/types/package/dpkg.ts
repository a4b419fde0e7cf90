import { readFileSync } from "node:fs";
import type { ProbeContext } from "../../descriptors/probe.ts";

interface DebianPackage {
  /** dpkg's word for it, such as `installed`, `half-configured` or `config-files`. */
  readonly state: string;
  readonly held: boolean;
  readonly version: string | null;
}

interface DpkgDatabase {
  /** By `NAME:ARCHITECTURE`, and by name alone for the machine's own architecture. */
  readonly packages: ReadonlyMap<string, DebianPackage>;
  /** The virtual names that installed packages provide. */
  readonly provided: ReadonlySet<string>;
}

interface DebState {
  readonly installed: boolean;
  readonly present: boolean;
  readonly purged: boolean;
  readonly version: string | null;
  readonly held: boolean;
}

const USABLE: ReadonlySet<string> = new Set(["installed", "triggers-awaited", "triggers-pending"]);

export function observeDeb(name: string, context: ProbeContext): DebState {
  const { packages, provided } = context.once(readDatabase);
  const { state = "not-installed", held = false, version = null } = packages.get(name) ?? {};
  const present = state !== "not-installed" && state !== "config-files";
  return {
    installed: present ? USABLE.has(state) : provided.has(name),
    present,
    purged: state === "not-installed",
    version: present ? version : null,
    held,
  };
}

function readDatabase(): DpkgDatabase {
  const text = readFileSync("/var/lib/dpkg/status", "latin1");
  const stanzas = text.split("\n\n").map((stanza) => `\n${stanza}\n`);
  const native = field(stanzas.find((stanza) => field(stanza, "Package") === "dpkg") ?? "", "Architecture");
  const packages = new Map<string, DebianPackage>();
  const provided = new Set<string>();
  for (const stanza of stanzas) {
    const name = field(stanza, "Package");
    if (name === undefined) continue;
    const architecture = field(stanza, "Architecture") ?? "all";
    const [selection, , state = ""] = field(stanza, "Status")?.split(" ") ?? [];
    const entry = { state, held: selection === "hold", version: field(stanza, "Version") ?? null };
    packages.set(`${name}:${architecture}`, entry);
    if (architecture !== "all" && architecture !== native) continue;
    packages.set(name, entry).set(`${name}:${native}`, entry);
    if (!USABLE.has(state)) continue;
    for (const virtual of field(stanza, "Provides")?.split(",") ?? [])
      provided.add(virtual.replace(/\(.*/, "").trim());
  }
  return { packages, provided };
}

function field(stanza: string, name: string): string | undefined {
  const label = `\n${name}: `;
  const start = stanza.indexOf(label);
  return start < 0 ? undefined : stanza.slice(start + label.length, stanza.indexOf("\n", start + 1));
}
