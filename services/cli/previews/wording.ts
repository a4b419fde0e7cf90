import { ledgerCaveats } from "../../../shared/preview/ledger-caveats.ts";
import type { PreviewStep } from "../../../shared/protocol/api/preview-sections.ts";
import type { PreviewView } from "../../../shared/protocol/api/previews.ts";
import { formatDuration, SECOND } from "../../../shared/protocol/duration.ts";
import { counted, nameList, tally } from "../../../shared/protocol/wording.ts";
import { plainLine } from "../support/output.ts";

// The text that a preview's terminal and Markdown formats share.

/** Such as `Preview of 4 nodes`. */
export function title({ revision, total }: PreviewView): string {
  return `${revision === null ? "Drift" : "Preview"} of ${counted(total, "node")}`;
}

export function totals({ revision, tally: nodes }: PreviewView): string {
  const isDrift = revision === null;
  return tally([
    [nodes.changed, isDrift ? "drifted" : "to change"],
    [nodes["may-change"], isDrift ? "may have drifted" : "may change"],
    [nodes.unchanged, isDrift ? "as declared" : "unchanged"],
    [nodes.error, nodes.error === 1 ? "with an error" : "with errors"],
    [nodes.unknown, "unknown"],
  ]);
}

/** Notes on how far the preview can be trusted: the snapshots' age, and what was not observed. */
export function caveats(view: PreviewView): string[] {
  const missed = view.unobserved.map(
    ({ nodes, reason }) => `Not observed live: ${nameList(nodes)}. ${plainLine(reason)}`,
  );
  const steps = view.sections.flatMap((section) => section.steps.filter(({ orderOnly }) => !orderOnly));
  const isInexact = ({ unobserved, diffs }: PreviewStep): boolean =>
    unobserved ?? diffs.some(({ basis }) => basis !== "exact" && basis !== "sensitive");
  const hasContent = steps.some(({ changes }) => changes.some(({ field }) => field === "content"));
  return [
    ...snapshotAge(view),
    ...missed,
    ...ledgerCaveats(view),
    ...(!view.live && (steps.some(isInexact) || view.outdated.length > 0)
      ? ["To ask the nodes what is not known, add --live."]
      : []),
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
