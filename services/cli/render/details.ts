import type { Json } from "../../../shared/protocol/json.ts";
import type { Origin, Step } from "../../../shared/protocol/plan.ts";
import { actionOf, type FieldChange, type StepAction } from "../../../shared/protocol/step-action.ts";
import { type Colour, type Paint, plain, plainLine } from "../support/output.ts";

export interface Mark {
  readonly symbol: string;
  readonly colour: Colour;
}

/** One step, ready to be put under its declaration. */
export interface Entry {
  readonly name: string;
  readonly origin: Origin;
  readonly mark: Mark;
  /** A few words beside the step, such as `recheck`. */
  readonly note?: string | undefined;
  readonly details: readonly string[];
}

/** Each declaration once, with its steps below it. A step that is named after its declaration shares its line. */
export function renderEntries(entries: readonly Entry[], paint: Paint): string[] {
  const groups = new Map<string, Entry[]>();
  for (const entry of entries) {
    const group = groups.get(entry.origin.declaration) ?? [];
    groups.set(entry.origin.declaration, group);
    group.push(entry);
  }
  return [...groups.values()].flatMap((group) => renderGroup(group, paint));
}

function renderGroup(group: readonly Entry[], paint: Paint): string[] {
  const [first] = group;
  if (first === undefined) return [];
  const heading = `${paint("bold", plainLine(first.origin.declaration))}  ${paint("dim", plainLine(first.origin.place))}`;
  if (group.length === 1 && isNamedAfterDeclaration(first)) return renderEntry(first, heading, paint);
  return [
    `  ${heading}`,
    ...indented(
      group.flatMap((entry) => renderEntry(entry, plainLine(entry.name), paint)),
      2,
    ),
  ];
}

function renderEntry({ mark, note, details }: Entry, title: string, paint: Paint): string[] {
  const aside = note === undefined ? "" : `  ${paint(mark.colour, `(${plainLine(note)})`)}`;
  return [`${paint(mark.colour, mark.symbol)} ${title}${aside}`, ...indented(details, 4)];
}

function isNamedAfterDeclaration({ name, origin: { declaration } }: Entry): boolean {
  const [, type, subject] = /^([^[]+)\[.(.*).\]$/s.exec(declaration) ?? [];
  return name === subject || name === `${type} ${subject}`;
}

export function indented(lines: readonly string[], spaces: number): string[] {
  return lines.map((line) => " ".repeat(spaces) + line);
}

const MARKS: Readonly<Record<StepAction, Mark>> = {
  create: { symbol: "+", colour: "green" },
  change: { symbol: "~", colour: "yellow" },
  remove: { symbol: "-", colour: "red" },
};

export function markOfChanges(changes: readonly FieldChange[] = []): Mark {
  return MARKS[actionOf(changes)];
}

export function markOfPlanned(when: Step["when"], action: StepAction): Mark {
  return when === "always" ? MARKS[action] : { symbol: when === "recheck" ? "?" : "↻", colour: "cyan" };
}

export function renderChanges(changes: readonly FieldChange[] = [], paint: Paint): string[] {
  return changes.flatMap(({ field, from, to }) => {
    // A shell guard's result says only that the step has to run.
    if (field === "succeeds") return [];
    if (field === "holds") return [paint("dim", "(what differs involves a secret)")];
    const label = `${plainLine(field)}:`;
    if (!Array.isArray(from) || !Array.isArray(to))
      return [`${label} ${shown(from)} ${paint("dim", "→")} ${shown(to)}`];
    return [label, ...indented(renderMembers(from, to, paint), 2)];
  });
}

function renderMembers(from: readonly Json[], to: readonly Json[], paint: Paint): string[] {
  const [before, after] = [new Set(from.map(shown)), new Set(to.map(shown))];
  const lines = [
    ...[...before].filter((member) => !after.has(member)).map((member) => paint("red", `- ${member}`)),
    ...[...after].filter((member) => !before.has(member)).map((member) => paint("green", `+ ${member}`)),
  ];
  return lines.length > 0 ? lines : [`${shown(from)} → ${shown(to)}`];
}

function shown(value: Json | undefined): string {
  if (value === undefined) return "(not observed)";
  if (value === null) return "(none)";
  if (typeof value !== "string" || value === "") return plainLine(JSON.stringify(value));
  return /^[0-9a-f]{64}$/.test(value) ? `sha256:${value.slice(0, 12)}` : plainLine(value);
}

const DIFF_COLOURS: ReadonlyMap<string | undefined, Colour> = new Map([
  ["+", "green"],
  ["-", "red"],
  ["@", "cyan"],
]);

export function renderDiff(diff: string | undefined, paint: Paint): string[] {
  if (diff === undefined) return [];
  // Split first, so that a carriage return, which may be the whole difference, is escaped.
  return diff
    .replace(/\n$/, "")
    .split("\n")
    .map((line) => paint(DIFF_COLOURS.get(line[0]) ?? "dim", plain(line)));
}
