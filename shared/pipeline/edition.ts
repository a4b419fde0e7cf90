import { EDITION_FILE, type Files } from "../protocol/policy/policy.ts";

/**
 * Every correction that alters what a policy evaluates to, with the edition that brought it. A revision keeps the
 * edition that it was pushed with, so an upgrade changes no node and its runs still replay.
 */
const CORRECTIONS = {
  /** `exec` takes `verify`, and steps carry it. */
  verifiedSteps: 2,
  /** An exec that is exactly `cat > PATH` claims that file, as the standard types claim theirs. */
  plainWriteClaims: 2,
  /** What Liquid would drop or misread is an error. */
  strictTemplates: 2,
  /** Keys that are integers keep their place in templates, `to_json()` and `to_yaml()`. */
  orderedMaps: 2,
  /** `to_yaml()` quotes all that PyYAML or Ruby would refuse or misread. */
  portableYaml: 2,
  /** `data()` warns of what is likely to be read otherwise than it was meant. */
  dataWarnings: 2,
  /** The error for a comment, a `NaN` or the like in a JSON file names it, at its place. */
  jsonFaults: 2,
  /** A node is told which paths are sensitive, also when they need no step. */
  sensitiveProbes: 2,
  /** `mosa.yaml` is read, any declaration takes `keep`, and `exec` takes `undo`. */
  pruning: 2,
  /** Functions, constants, map comprehensions and `* =>` parse, and `deep_merge()` and `files()` exist. */
  extendedLanguage: 2,
  /** `quote()`, `to_json()`, `to_yaml()` and templates take secrets, and `sql_quote()` and the filters like it exist. */
  escapedSecrets: 2,
  /** With a `mosa.yaml`, a template named `*.j2` is Jinja. Without one, an error in it says so. */
  jinja: 2,
} as const;

/** Which corrections hold for a policy. */
export type Edition = Readonly<Record<keyof typeof CORRECTIONS, boolean>>;

/** The first release's library states no edition. */
export function editionOf(library: Files): Edition {
  const number = Number(Buffer.from(library.get(EDITION_FILE) ?? "1").toString());
  const entries = Object.entries(CORRECTIONS).map(([name, since]) => [name, number >= since]);
  return Object.fromEntries(entries) as Edition;
}
