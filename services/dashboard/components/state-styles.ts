import type { RolloutState } from "../../../shared/protocol/api/rollouts.ts";
import type { PreviewOutcome } from "../../../shared/protocol/api/preview-sections.ts";
import type { NodeState } from "../../../shared/protocol/nodes/node-state.ts";
import type { RunState } from "../../../shared/protocol/run.ts";
import type { StepState } from "../../../shared/protocol/step-result.ts";

/** Each is a colour in the style sheet. */
export type Tone = "good" | "change" | "warn" | "late" | "bad" | "hold" | "quiet";

/** Paths on a grid of 16. Outlines differ, so that states can be told apart without colour and when tiny. */
export interface StateStyle {
  readonly tone: Tone;
  readonly fill?: string;
  readonly stroke?: string;
  /** Drawn over the fill, where there is room. */
  readonly mark?: string;
  readonly spins?: boolean;
}

const DISC = "M8 1a7 7 0 1 0 0 14A7 7 0 0 0 8 1z";
const CIRCLE = "M8 1.9a6.1 6.1 0 1 0 0 12.2A6.1 6.1 0 0 0 8 1.9z";
const SQUARE =
  "M3 .5h10A2.5 2.5 0 0 1 15.5 3v10a2.5 2.5 0 0 1-2.5 2.5H3A2.5 2.5 0 0 1 .5 13V3A2.5 2.5 0 0 1 3 .5z";
const DIAMOND =
  "M6.7.6a1.8 1.8 0 0 1 2.6 0l6.1 6.1a1.8 1.8 0 0 1 0 2.6l-6.1 6.1a1.8 1.8 0 0 1-2.6 0L.6 9.3a1.8 1.8 0 0 1 0-2.6z";
const TRIANGLE = "M6.7 1.5a1.5 1.5 0 0 1 2.6 0l6.4 11.3a1.5 1.5 0 0 1-1.3 2.2H1.6a1.5 1.5 0 0 1-1.3-2.2z";
const TICK = "M5.2 8.2l2 2 3.6-4.2";

const SUCCESS: StateStyle = { tone: "good", fill: DISC, mark: TICK };
const CHANGED: StateStyle = { tone: "change", fill: DIAMOND, mark: TICK };
const FAILURE: StateStyle = { tone: "bad", fill: SQUARE, mark: "M5.3 5.3l5.4 5.4M10.7 5.3l-5.4 5.4" };
const INTERRUPTED: StateStyle = { tone: "bad", fill: SQUARE, mark: "M8 4.3v4.4M8 11.6v.1" };
const WARNING: StateStyle = { tone: "warn", fill: TRIANGLE, mark: "M8 5.8v3.4M8 12v.1" };
const OVERDUE: StateStyle = { tone: "late", stroke: `${CIRCLE}M8 5v3.2l2 1.3` };
const BUSY: StateStyle = { tone: "change", stroke: "M8 1.9A6.1 6.1 0 1 1 1.9 8", spins: true };
const WAITING: StateStyle = { tone: "quiet", stroke: CIRCLE };
const SKIPPED: StateStyle = { tone: "quiet", stroke: `${CIRCLE}M4 12l8-8` };
const UNKNOWN: StateStyle = { tone: "quiet", stroke: "M3.5 8h9" };

export type State =
  | NodeState
  | RunState
  | StepState
  | RolloutState
  | PreviewOutcome
  | "pending"
  | "planned"
  | "passed"
  | "offline"
  | "restored";

const ROLLED_BACK: StateStyle = { tone: "hold", stroke: "M5.5 2.5l-3 3 3 3M2.5 5.5H10a4 4 0 0 1 0 8H6" };

export const STATE_STYLES: Readonly<Record<State, StateStyle>> = {
  converged: SUCCESS,
  drifted: WARNING,
  failing: FAILURE,
  stale: OVERDUE,
  locked: {
    tone: "hold",
    fill: "M3.5 6.5h9A1.5 1.5 0 0 1 14 8v5.5a1.5 1.5 0 0 1-1.5 1.5h-9A1.5 1.5 0 0 1 2 13.5V8a1.5 1.5 0 0 1 1.5-1.5z",
    stroke: "M5 7V4.8a3 3 0 0 1 6 0V7",
    mark: "M8 9.8v2",
  },
  unknown: UNKNOWN,
  offline: SKIPPED,

  pending: WAITING,
  queued: WAITING,
  observing: BUSY,
  evaluating: BUSY,
  applying: BUSY,
  unchanged: SUCCESS,
  changed: CHANGED,
  failed: FAILURE,
  interrupted: INTERRUPTED,
  unreachable: OVERDUE,
  cancelled: SKIPPED,
  skipped: SKIPPED,
  planned: WARNING,
  passed: SUCCESS,
  restored: ROLLED_BACK,

  running: BUSY,
  paused: { tone: "warn", fill: "M3 2h3.6v12H3zM9.4 2H13v12H9.4z" },
  halted: INTERRUPTED,
  done: SUCCESS,
  aborted: SKIPPED,
  rolled_back: ROLLED_BACK,

  error: FAILURE,
  "may-change": WARNING,
};

export function labelOf(state: State): string {
  return state.replace(/[_-]/, " ");
}
