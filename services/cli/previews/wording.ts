import type { PreviewGroup, PreviewView } from "../../../shared/protocol/api/previews.ts";
import { formatDuration, SECOND } from "../../../shared/protocol/duration.ts";
import { renderDiagnostics } from "../language/diagnostics.ts";
import { indented, tally } from "../render/details.ts";
import { renderPlannedSteps } from "../render/plan.ts";
import { counted, type Paint, plainLine } from "../support/output.ts";

// The text that a preview's terminal and Markdown formats share.

const MAX_GROUPS = 30;
const MAX_NAMES = 8;

/** The groups that get a section, and a sentence about the rest. */
export function shownGroups({ groups }: PreviewView): { groups: readonly PreviewGroup[]; rest?: string } {
  const hidden = groups.slice(MAX_GROUPS);
  if (hidden.length === 0) return { groups };
  const nodes = counted(hidden.flatMap((group) => group.nodes).length, "node");
  const rest = `Not shown: ${counted(hidden.length, "more group")}, of ${nodes}. --json has them all.`;
  return { groups: groups.slice(0, MAX_GROUPS), rest };
}

/** Such as `412 nodes: 3 changes`. */
export function headline(group: PreviewGroup): string {
  return `${counted(group.nodes.length, "node")}: ${summarizeGroup(group)}`;
}

function summarizeGroup({ outcome, steps, unmanaged, diagnostics }: PreviewGroup): string {
  if (outcome === "unknown") return "unknown, with no snapshot yet";
  if (outcome === "error") {
    const place = diagnostics[0]?.place;
    const errors = diagnostics.length === 1 ? "error" : `${diagnostics.length} errors`;
    if (place === undefined) return errors;
    return `${errors}${diagnostics.length > 1 ? ", the first" : ""} at ${plainLine(place.file)}:${place.line}`;
  }
  const certain = steps.filter(({ when }) => when === "always").length;
  const rest = tally([
    [steps.filter(({ when, unobserved }) => when === "recheck" && unobserved).length, "may change"],
    [steps.filter(({ when, unobserved }) => when === "recheck" && !unobserved).length, "to recheck"],
    [steps.filter(({ when }) => when === "refresh").length, "to refresh"],
    [unmanaged.length, "no longer managed"],
  ]);
  return [certain > 0 && counted(certain, "change"), steps.length === 0 && "no changes", rest]
    .filter(Boolean)
    .join(", ");
}

export function nameList(nodes: readonly string[]): string {
  const names = nodes.slice(0, MAX_NAMES).join(", ");
  const more = nodes.length - MAX_NAMES;
  return more > 0 ? `${names} and ${more.toLocaleString("en-US")} more` : names;
}

export function groupDetails(group: PreviewGroup, paint: Paint): string[] {
  const { nodes, steps, unmanaged, diagnostics, varies } = group;
  const dropped = unmanaged.map((declaration) => plainLine(declaration));
  return [
    ...(varies ? [paint("dim", `The values differ from node to node; these are ${nodes[0]}'s.`)] : []),
    ...(diagnostics.length > 0 ? renderDiagnostics(diagnostics, paint).split("\n") : []),
    ...renderPlannedSteps(steps, paint),
    ...(dropped.length > 0
      ? [paint("yellow", "No longer managed, and left as it is:"), ...indented(dropped, 2)]
      : []),
  ];
}

export function totals({ tally: nodes }: PreviewView): string {
  return tally([
    [nodes.changed, "to change"],
    [nodes["may-change"], "may change"],
    [nodes.unchanged, "unchanged"],
    [nodes.error, nodes.error === 1 ? "with an error" : "with errors"],
    [nodes.unknown, "unknown"],
  ]);
}

/** Notes on how far the preview can be trusted: the snapshots' age, and what was not observed. */
export function caveats(view: PreviewView): string[] {
  const missed = view.unobserved.map(
    ({ nodes, reason }) => `Not observed live: ${nameList(nodes)}. ${plainLine(reason)}`,
  );
  const hint = !view.live && view.groups.some(({ steps }) => steps.some((step) => step.unobserved));
  return [
    ...snapshotAge(view),
    ...missed,
    ...(hint ? ["To find out what may change, preview with --live."] : []),
  ];
}

function snapshotAge({ snapshots, startedAt, live, unobserved }: PreviewView): string[] {
  if (snapshots === null) return [];
  if (live && unobserved.length === 0) return ["Every node was observed live."];
  const age = (at: string): string =>
    formatDuration(Math.max(1, Math.round((Date.parse(startedAt) - Date.parse(at)) / SECOND)) * SECOND);
  const [newest, oldest] = [age(snapshots.newestAt), age(snapshots.oldestAt)];
  if (newest === oldest) return [`The snapshots are ${oldest} old.`];
  return [`The snapshots are ${newest} to ${oldest} old; the oldest is ${snapshots.oldestNode}'s.`];
}
