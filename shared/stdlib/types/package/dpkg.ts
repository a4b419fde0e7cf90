import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ifExists } from "../../../host/files/errors.ts";

const STATUS = "/var/lib/dpkg/status";
const JOURNAL = "/var/lib/dpkg/updates";
const MARKS = "/var/lib/apt/extended_states";
const CONFFILE = /(?<=\n )\/.*(?= [0-9a-f]{32}\n)/g;

export interface Deb {
  /** As apt writes it: the name, with `:ARCHITECTURE` if that is a foreign one. */
  readonly id: string;
  readonly name: string;
  readonly version: string | null;
  /** What is to become of it: `install`, `hold`, `deinstall` or `purge`. */
  readonly selection: string;
  /** dpkg's word for it, such as `installed`, `half-configured` or `config-files`. */
  readonly state: string;
  /** Some of its files are missing or of another version, which only unpacking it again mends. */
  readonly incomplete: boolean;
  /** It may be installed for several architectures at once. */
  readonly coinstallable: boolean;
  /** The ids that it stands in for. */
  readonly provides: readonly string[];
  /** As its control file lists them, with those of `Pre-Depends`. */
  readonly depends: string;
  readonly recommends: string;
  /** Without the obsolete ones. */
  readonly conffiles: readonly string[];
}

/** Whether any of its files but the configuration are there. */
export function isPresent(deb: Deb | undefined): deb is Deb {
  return deb !== undefined && deb.state !== "not-installed" && deb.state !== "config-files";
}

export function isReady(deb: Deb): boolean {
  return deb.state === "installed" && !deb.incomplete;
}

/** What dpkg knows, at one moment. A stanza is parsed when it is needed, since most runs ask about only a few. */
export class DpkgDatabase {
  private readonly stanzas = new Map<string, string>();
  private readonly parsed = new Map<string, Deb>();
  private every: readonly Deb[] | undefined;
  private readonly native: string | undefined;

  /** Of several stanzas for one package, the last counts. */
  constructor(stanzas: readonly string[]) {
    this.native = field(stanzas.find((stanza) => field(stanza, "Package") === "dpkg") ?? "", "Architecture");
    for (const stanza of stanzas)
      this.stanzas.set(this.idOf(field(stanza, "Package") ?? "", field(stanza, "Architecture")), stanza);
  }

  get(id: string): Deb | undefined {
    const stanza = this.stanzas.get(id);
    if (stanza !== undefined && !this.parsed.has(id)) this.parsed.set(id, this.parse(stanza));
    return this.parsed.get(id);
  }

  all(): readonly Deb[] {
    return (this.every ??= [...this.stanzas.keys()].flatMap((id) => this.get(id) ?? []));
  }

  /** The package of that id if it is present, and otherwise those that provide it. */
  satisfying(id: string): Deb[] {
    const own = this.get(id);
    return isPresent(own) ? [own] : this.all().filter((deb) => isPresent(deb) && deb.provides.includes(id));
  }

  /** The packages that dpkg began to install or remove, and did not finish. */
  unfinished(): Deb[] {
    return this.all().filter((deb) => isPresent(deb) && !isReady(deb));
  }

  idOf(name: string, architecture = "all"): string {
    return [this.native, "all", "any", "native"].includes(architecture) ? name : `${name}:${architecture}`;
  }

  /** Also reads a stanza of apt's index, which has no state. */
  parse(stanza: string): Deb {
    const name = field(stanza, "Package") ?? "";
    const architecture = field(stanza, "Architecture");
    const multiArch = field(stanza, "Multi-Arch");
    const [selection = "unknown", flag, state = "not-installed"] = field(stanza, "Status")?.split(" ") ?? [];
    const provided = field(stanza, "Provides")?.match(/(?<=^|,\s*)[^\s,(:]+/g) ?? [];
    return {
      id: this.idOf(name, architecture),
      name,
      version: field(stanza, "Version") ?? null,
      selection,
      state,
      incomplete: state === "half-installed" || flag === "reinstreq",
      coinstallable: multiArch === "same",
      provides: provided.map((other) => (multiArch === "foreign" ? other : this.idOf(other, architecture))),
      depends: `${field(stanza, "Pre-Depends") ?? ""}, ${field(stanza, "Depends") ?? ""}`,
      recommends: field(stanza, "Recommends") ?? "",
      conffiles: stanza.match(CONFFILE) ?? [],
    };
  }
}

/** A dpkg that is at work, or was killed, has its latest changes in its journal alone. */
export function readDpkgDatabase(): DpkgDatabase {
  const journal = journalFiles().map((path) => ifExists(() => readFileSync(path, "latin1")) ?? "");
  return new DpkgDatabase([readFileSync(STATUS, "latin1"), ...journal].flatMap(stanzasOf));
}

export function journalFiles(): string[] {
  const names = ifExists(() => readdirSync(JOURNAL)) ?? [];
  return names.flatMap((name) => (/^\d+$/.test(name) ? [join(JOURNAL, name)] : [])).sort();
}

/** The ids of the packages that `apt autoremove` takes once nothing needs them. */
export function readAutomatic(database: DpkgDatabase): ReadonlySet<string> {
  const ids = stanzasOf(ifExists(() => readFileSync(MARKS, "latin1")) ?? "")
    .filter((stanza) => field(stanza, "Auto-Installed") === "1")
    .map((stanza) => database.idOf(field(stanza, "Package") ?? "", field(stanza, "Architecture")));
  return new Set(ids);
}

/** Each has a line break at both ends, so that `field` need not look for the start of a line. */
export function stanzasOf(text: string): string[] {
  return text.split("\n\n").flatMap((stanza) => (stanza.trim() === "" ? [] : [`\n${stanza}\n`]));
}

function field(stanza: string, name: string): string | undefined {
  const label = `\n${name}: `;
  const start = stanza.indexOf(label);
  return start < 0 ? undefined : stanza.slice(start + label.length, stanza.indexOf("\n", start + 1));
}
