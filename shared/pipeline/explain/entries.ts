import type { Step } from "../../protocol/plan.ts";
import { locationOf } from "../diagnostics/span.ts";
import { relationshipKind } from "../parser/ast.ts";
import { printReference, printString, printValue } from "../printer/values.ts";
import { type Declaration, spanOf } from "../resolver/declaration.ts";
import type { PlanTask } from "../stepconverter/convert.ts";
import type { Origins } from "./origins.ts";
import { HIDDEN_VALUE, type SensitiveValues } from "./sensitive.ts";

/** A declaration as `mosa inspect` shows it. */
export interface InspectionEntry {
  readonly type: string;
  readonly names: readonly string[];
  readonly place: string;
  /** The arguments that were passed, each in manifest syntax. */
  readonly arguments: Readonly<Record<string, string>>;
  /** Only in the entry of a step. */
  readonly when?: Step["when"];
}

const MAX_PREDECESSORS = 50;

export function entryOf(
  declaration: Declaration,
  origins: Origins,
  sensitive: SensitiveValues,
): InspectionEntry {
  const { definition, names, site } = declaration;
  const passed = (site?.arguments ?? []).flatMap(({ key }) => {
    const origin = origins.argument(declaration, key);
    if (origin === undefined) return [];
    return [
      [key, sensitive.hides(origin) ? HIDDEN_VALUE : printValue(origin.value, { multiline: true })] as const,
    ];
  });
  return {
    type: definition.type.name,
    names,
    place: locationOf(spanOf(declaration)),
    arguments: Object.fromEntries(passed),
  };
}

/** A step's entry. The relationships that were passed are replaced by the step's effective order and refreshes. */
export function stepEntry(entry: InspectionEntry, task: PlanTask): InspectionEntry {
  const own = Object.entries(entry.arguments).filter(([key]) => relationshipKind(key) === undefined);
  const related = Object.entries({ depends: predecessorsOf(task), notify: task.step?.refreshes ?? [] })
    .filter(([, names]) => names.length > 0)
    .map(([key, names]) => [key, printExecs(names)] as const);
  return { ...entry, arguments: Object.fromEntries([...own, ...related]), when: task.step?.when };
}

function predecessorsOf(task: PlanTask): string[] {
  const names = new Set<string>();
  const joins = new Set([task]);
  for (const join of joins) {
    for (const earlier of join.after) {
      if (names.size > MAX_PREDECESSORS) return [...names];
      if (earlier.step === undefined) joins.add(earlier);
      else names.add(earlier.step.name);
    }
  }
  return [...names];
}

function printExecs(names: readonly string[]): string {
  const references = names
    .slice(0, MAX_PREDECESSORS)
    .map((name) => printReference("exec", [name]))
    .join(", ");
  return names.length === 1
    ? references
    : `[${references}${names.length > MAX_PREDECESSORS ? " /* and more */" : ""}]`;
}

export function printEntries(entries: readonly InspectionEntry[]): string {
  return entries.map(printEntry).join("\n\n");
}

function printEntry({ type, names, arguments: passed, when }: InspectionEntry): string {
  const head = `${type} { ${names.length === 1 ? printString(names[0] ?? "") : printValue(names)}:`;
  const lines = Object.entries(passed).map(([key, value]) => `  ${key} => ${value},\n`);
  const comment = when === undefined || when === "always" ? "" : `// ${when}\n`;
  return comment + (lines.length === 0 ? `${head} }` : `${head}\n${lines.join("")}}`);
}
