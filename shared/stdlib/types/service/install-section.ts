import { parseUnitName } from "./unit-name.ts";

/** What `systemctl enable` does for a unit. */
export interface InstallSection {
  /** Such as `multi-user.target.wants/app.service`. */
  readonly dependencyLinks: readonly string[];
  readonly aliases: readonly string[];
  /** The units that are enabled and disabled with it. */
  readonly also: readonly string[];
}

const LINK_DIRECTORIES = { WantedBy: "wants", RequiredBy: "requires", UpheldBy: "upholds" } as const;

/** Reads the text of a unit's file, followed by those of its drop-ins. Of the specifiers, it fills in those of the name. */
export function parseInstallSection(unit: string, texts: readonly string[]): InstallSection {
  const lists = new Map<string, readonly string[]>();
  for (const [key, value] of texts.flatMap(installSettings)) {
    const words = (value.match(/[^\s"']+/g) ?? []).map((word) => withSpecifiers(word, unit));
    const resets = words.length === 0 && key !== "Also";
    lists.set(key, resets ? [] : [...(lists.get(key) ?? []), ...words]);
  }
  const listed = (key: string): string[] => [...new Set(lists.get(key))];
  const { instance = "" } = parseUnitName(unit);
  return {
    dependencyLinks: Object.entries(LINK_DIRECTORIES).flatMap(([key, suffix]) =>
      listed(key).map((target) => `${target}.${suffix}/${unit}`),
    ),
    aliases: listed("Alias")
      .map((alias) => alias.replace("@.", `@${instance}.`))
      .filter((alias) => alias !== unit),
    also: listed("Also"),
  };
}

function installSettings(text: string): [key: string, value: string][] {
  const lines = text
    .replace(/^\uFEFF/, "")
    .replace(/\r\n?/g, "\n")
    .replace(/^[ \t]*[#;].*\n?/gm, "")
    .replaceAll("\\\n", " ")
    .split("\n");
  const settings: [string, string][] = [];
  let section = "";
  for (const line of lines.map((each) => each.trim())) {
    const [, key, value = ""] = /^(\w+)\s*=(.*)$/.exec(line) ?? [];
    if (line.startsWith("[")) section = line;
    else if (section === "[Install]" && key !== undefined) settings.push([key, value]);
  }
  return settings;
}

function withSpecifiers(word: string, unit: string): string {
  const { prefix, instance = "", type } = parseUnitName(unit);
  const values: Readonly<Record<string, string>> = {
    "%n": unit,
    "%N": unit.slice(0, -type.length - 1),
    "%p": prefix,
    "%i": instance,
    "%j": prefix.slice(prefix.lastIndexOf("-") + 1),
  };
  return word.replace(/%./g, (specifier) => values[specifier] ?? specifier);
}
