import type {
  NotUndone,
  RolloutNode,
  RolloutState,
  RolloutSummary,
  RolloutView,
} from "../../../shared/protocol/api/rollouts.ts";
import { isSuccess } from "../../../shared/protocol/run.ts";
import { counted, nameList, tally } from "../../../shared/protocol/wording.ts";
import { indented } from "../render/details.ts";
import { leftBehindLines } from "../render/left-behind.ts";
import { commitCell, commitLine } from "../revisions/render.ts";
import { colourOfState } from "../runs/render.ts";
import { type Colour, type Paint, plainLine, table, toSeconds } from "../support/output.ts";

const MAX_ROWS = 50;

const COLOURS: Readonly<Record<RolloutState, Colour>> = {
  running: "cyan",
  paused: "yellow",
  halted: "red",
  done: "green",
  aborted: "red",
  rolled_back: "yellow",
};

export function paintState(state: RolloutState, paint: Paint): string {
  return paint(COLOURS[state], state.replace("_", " "));
}

export function colourOfNode({ state }: RolloutNode): Colour {
  return state === "pending" ? "dim" : colourOfState(state);
}

export function hasSucceeded({ state }: RolloutNode): boolean {
  return state !== "pending" && isSuccess(state);
}

export function hasFailed({ state }: RolloutNode): boolean {
  return state === "failed" || state === "interrupted";
}

export function describeCounts({ counts, settled, rollback }: RolloutSummary): string {
  return tally([
    [counts.changed, "changed"],
    [counts.unchanged, "unchanged"],
    [counts.failed, "failed"],
    [counts.unreachable, "unreachable"],
    [counts.skipped, "skipped"],
    [counts.active, "in flight"],
    [counts.pending, settled && rollback ? "untouched" : "pending"],
  ]);
}

export function rolloutTable(rollouts: readonly RolloutSummary[]): string {
  return table([
    ["ROLLOUT", "STATE", "ENV", "REVISION", "COMMIT", "STARTED", "BY", "NODES"],
    ...rollouts.map((rollout) => [
      rollout.id,
      rollout.state,
      rollout.environment,
      rollout.revision.slice(0, 12),
      commitCell(rollout.commit),
      toSeconds(rollout.startedAt),
      rollout.by,
      describeCounts(rollout),
    ]),
  ]);
}

/** The summary comes last, so that it stays on the screen. */
export function renderRollout(rollout: RolloutView, failedRun: string | undefined, paint: Paint): string {
  const { id, state, reason, environment, revision } = rollout;
  const status =
    state === "running" && rollout.rollback ? paint("yellow", "rolling back") : paintState(state, paint);
  const summary = [
    `${paint("bold", `Rollout ${id}`)} of ${revision.slice(0, 12)} in ${environment} is ${status}: ${describeCounts(rollout)}.`,
    ...commitLine(rollout.commit),
    reason && plainLine(reason),
    ...warnings(rollout, paint),
    nextSteps(rollout),
  ];
  return [
    nodeTable(rollout.nodes),
    failedRun,
    rollout.notUndone.flatMap((entry) => describeNotUndone(entry, paint)).join("\n"),
    summary.filter(Boolean).join("\n"),
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** Of a large rollout, only the nodes that have a problem or are in flight. */
function nodeTable(nodes: readonly RolloutNode[]): string {
  const notable = [
    ...nodes.filter(({ reason }) => reason),
    ...nodes.filter(({ reason, phase }) => !reason && phase),
  ];
  const shown = nodes.length <= MAX_ROWS ? nodes : notable.slice(0, MAX_ROWS);
  if (shown.length === 0) return "";
  const rows = table([
    ["NODE", "STATE", "WAVE", "RUN", "NOTE"],
    ...shown.map((node) => [node.name, node.state, String(node.wave ?? "-"), node.run ?? "-", noteOn(node)]),
  ]);
  const hidden = nodes.length - shown.length;
  return hidden === 0 ? rows : `${rows}\nNot shown: ${counted(hidden, "more node")}. --json has them all.`;
}

function noteOn({ phase, rolledBack, reason }: RolloutNode): string {
  if (phase !== null)
    return {
      check: "dry run",
      before: "before hook",
      converge: "",
      health: "health check",
      after: "after hook",
    }[phase];
  return [rolledBack && "Rolled back.", reason].filter(Boolean).join(" ");
}

function describeNotUndone({ nodes, declarations, note, leftBehind }: NotUndone, paint: Paint): string[] {
  const heading = paint("yellow", `Not undone on ${nameList(nodes)}:`);
  if (leftBehind) return [heading, ...indented(leftBehindLines(leftBehind, paint), 2)];
  return [heading, ...indented([...declarations, ...(note === null ? [] : [note])].map(plainLine), 2)];
}

function warnings({ drained, nodes, state }: RolloutView, paint: Paint): string[] {
  const unreachable = nodes.filter((node) => node.state === "unreachable").map(({ name }) => name);
  const catchesUp = state === "done" || state === "rolled_back";
  return [
    drained.length > 0 ? `${paint("red", "Left drained:")} ${drained.join(", ")}` : "",
    unreachable.length > 0 && catchesUp
      ? `${paint("yellow", "To catch up on return:")} ${nameList(unreachable)}`
      : "",
  ];
}

function nextSteps({ id, state, rollback }: RolloutView): string | undefined {
  if (state === "running") return `Follow it with 'mosa rollout status --follow ${id}'.`;
  if (state === "paused") return `Continue with 'mosa rollout resume ${id}'.`;
  if (state !== "halted") return undefined;
  return `Start a fixed one, or use 'mosa rollout ${rollback ? "" : "rollback|"}retry|resume|abort ${id}'.`;
}
