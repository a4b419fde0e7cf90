import type { PreviewStep } from "../../../shared/protocol/api/preview-sections.ts";
import type { PreviewView } from "../../../shared/protocol/api/previews.ts";
import { formatDuration, SECOND } from "../../../shared/protocol/duration.ts";
import { counted, nameList, tally } from "../../../shared/protocol/wording.ts";
import { plainLine } from "../support/output.ts";

// The text that a preview's terminal and Markdown formats share.

export function totals({ tally: nodes }: PreviewView): string {
  return tally([
    [nodes.changed, "to change"],
    [nodes["may-change"], "may change"],
    [nodes.unchanged, "unchanged"],
    [nodes.error, nodes.error === 1 ? "with an error" : "with errors"],
    [nodes.unknown, "unknown"],
  ]);
}

/** What must not be overlooked, wherever in a long preview it stands. */
export function risks({ sections }: PreviewView): string[] {
  const sentence = (verb: string, wanted: (step: PreviewStep) => unknown): string[] => {
    const found = sections.filter(({ steps }) => steps.some(wanted));
    const nodes = [...new Set(found.flatMap((section) => section.nodes))].sort();
    return nodes.length > 0 ? [`${verb} ${counted(nodes.length, "node")}: ${nameList(nodes)}.`] : [];
  };
  return [
    ...sentence("It removes something from", ({ action }) => action === "remove"),
    ...sentence("It reboots", ({ reboot }) => reboot),
  ];
}

/** Notes on how far the preview can be trusted: the snapshots' age, and what was not observed. */
export function caveats(view: PreviewView): string[] {
  const missed = view.unobserved.map(
    ({ nodes, reason }) => `Not observed live: ${nameList(nodes)}. ${plainLine(reason)}`,
  );
  const steps = view.sections.flatMap((section) => section.steps);
  const isInexact = ({ unobserved, diffs }: PreviewStep): boolean =>
    unobserved ?? diffs.some(({ basis }) => basis !== "exact" && basis !== "sensitive");
  const hasContent = steps.some(({ changes }) => changes.some(({ field }) => field === "content"));
  return [
    ...snapshotAge(view),
    ...missed,
    ...(!view.live && steps.some(isInexact) ? ["To ask the nodes what is not known, add --live."] : []),
    ...(!view.diff && hasContent ? ["To see how the files change, add --diff."] : []),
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
