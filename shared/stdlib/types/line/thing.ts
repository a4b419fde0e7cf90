import { isSecretText } from "../../../protocol/content.ts";
import { isJsonObject, type Json } from "../../../protocol/json.ts";
import { thingOf } from "../../../protocol/ledger.ts";
import { anyText } from "../../descriptors/readers.ts";
import type { DeclaredThing, GuardedCommand, ThingRules } from "../../descriptors/thing.ts";
import { directoriesAbove, pathThing, plainPath } from "../file/thing.ts";

/** A line goes by its pattern if it has one, so that it stays the same line when its text changes. */
interface LineName {
  readonly path: string;
  readonly match?: string;
  readonly text?: string;
  readonly above?: string;
}

export const lineRules: ThingRules = {
  kind: "line",
  declaredBy: { line: declaredLine },
  existence: { aspect: "present", absent: false },
  privateAspects: ["lines"],
  label(name) {
    const { path, match, text } = parseLineName(name);
    return `line ${match === undefined ? `'${text}'` : `/${match}/`} in ${path}`;
  },
  containers(name, { present }) {
    const { path } = parseLineName(name);
    return present ? [{ thing: pathThing(path), state: { type: "file" } }, ...directoriesAbove(path)] : [];
  },
  overlaps: (name) => [pathThing(parseLineName(name).path)],
};

/** A node's ledger is not trusted, so a name that is none is taken for a line of that text. */
export function parseLineName(name: string): LineName {
  try {
    const parsed = JSON.parse(name) as Json;
    if (isJsonObject(parsed) && typeof parsed.path === "string") return parsed as unknown as LineName;
  } catch {
    // As for any other name that is none.
  }
  return { path: "/", text: name };
}

function declaredLine({ subject, expected }: GuardedCommand): DeclaredThing | undefined {
  if (!isJsonObject(subject) || typeof subject.path !== "string") return undefined;
  const { path, match, text, above } = subject;
  const name = {
    path: plainPath(path),
    ...(match ? { match } : { text: withoutSecrets(text).replace(/\r?\n?$/, "") }),
    above: above ?? undefined,
  };
  return {
    thing: thingOf("line", JSON.stringify(name)),
    state: { present: expected.present ?? true, lines: null },
  };
}

function withoutSecrets(text: Json | undefined): string {
  if (!isSecretText(text)) return anyText(text) ?? "";
  return text.$secret.map((part) => (typeof part === "string" ? part : `<secret ${part.name}>`)).join("");
}
