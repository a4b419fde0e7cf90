import Type from "typebox";
import type { Diagnostic } from "../diagnostic.ts";
import type { LeftBehind } from "../ledger.ts";
import { type FieldChange, STEP_ACTIONS } from "../step-action.ts";
import { AnyObject } from "./common.ts";
import { LeftBehindList } from "./ledger.ts";

// What a preview found, with each thing stated once. In any text, `${node.name}` and `${facts.hostname}` stand for each
// node's own, and `$${node.name}` and `$${facts.hostname}` for just those characters.

/** `may-change`: nothing is sure to change, but a guard was never observed. `unknown`: it has no snapshot. */
export const PREVIEW_OUTCOMES = ["error", "changed", "may-change", "unchanged", "unknown"] as const;
export const PreviewOutcome = Type.Enum(PREVIEW_OUTCOMES);
export type PreviewOutcome = Type.Static<typeof PreviewOutcome>;

const Lines = Type.Array(Type.String());

const onNodes = {
  nodes: Type.Optional(
    Type.Array(Type.String(), { description: "Left out if it holds for the whole section" }),
  ),
};

export interface OnNodes {
  readonly nodes?: readonly string[];
}

export const StepPosition = Type.Object({
  place: Type.String(),
  stage: Type.Integer({ description: "Counted from 1; 0 if it is not known" }),
  ...onNodes,
});
export type StepPosition = Type.Static<typeof StepPosition>;

const commandFields = {
  command: Type.Union([Type.String(), Lines]),
  user: Type.Optional(Type.String()),
  cwd: Type.Optional(Type.String()),
  env: Type.Optional(Type.Record(Type.String(), Type.String())),
};

export const PreviewCommand = Type.Object({
  ...commandFields,
  stdin: Type.Optional(Type.String({ description: "Left out where it is a file's content" })),
  ...onNodes,
});
export type PreviewCommand = Type.Static<typeof PreviewCommand>;

/** A command that the policy gives as `unless` or `onlyif`. */
export const PreviewGuard = Type.Object({
  mode: Type.Enum(["unless", "onlyif"]),
  ...commandFields,
  ...onNodes,
});
export type PreviewGuard = Type.Static<typeof PreviewGuard>;

/** The guards that a node has not had, of an exec that is not expected to run. They run all the same. */
export const NewGuards = Type.Object({ declaration: Type.String(), guards: Type.Array(PreviewGuard) });
export type NewGuards = Type.Static<typeof NewGuards>;

export type PreviewValue = FieldChange & OnNodes;

export const PreviewDiff = Type.Object({
  path: Type.String(),
  basis: Type.Enum(
    ["exact", "drifted", "unobserved", "unknown", "partial", "sensitive", "saved", "on-node"],
    {
      description: "Unless it is exact, the hunks tell only what the policy declares",
    },
  ),
  created: Type.Optional(Type.Literal(true)),
  note: Type.Optional(Type.String({ description: "Why there are no hunks, or not all" })),
  ...onNodes,
});
export type PreviewDiff = Type.Static<typeof PreviewDiff>;

export const HunkContext = Type.Object({
  oldStart: Type.Integer(),
  newStart: Type.Integer(),
  before: Lines,
  after: Lines,
  ...onNodes,
});
export type HunkContext = Type.Static<typeof HunkContext>;

/** From the first changed line to the last. Nodes share it wherever it stands in their files. */
export const PreviewHunk = Type.Object({ lines: Lines, contexts: Type.Array(HunkContext), ...onNodes });
export type PreviewHunk = Type.Static<typeof PreviewHunk>;

export const stepFlags = {
  unobserved: Type.Optional(Type.Literal(true, { description: "It may change" })),
  refreshOnly: Type.Optional(Type.Literal(true)),
  reboot: Type.Optional(Type.Literal(true)),
  takesBack: Type.Optional(Type.Literal(true, { description: "It takes back what is no longer declared" })),
  irreversible: Type.Optional(Type.String({ description: "Why its change could not be taken back" })),
};

/** A node's own step is this, with those members of each list that hold for it. */
export const PreviewStep = Type.Object({
  name: Type.String(),
  declaration: Type.String(),
  when: Type.Enum(["always", "recheck", "refresh"]),
  action: Type.Enum(STEP_ACTIONS),
  ...stepFlags,
  orderOnly: Type.Optional(
    Type.Literal(true, { description: "It is not expected to run, unless an earlier step undoes something" }),
  ),
  positions: Type.Array(StepPosition),
  commands: Type.Array(PreviewCommand),
  guards: Type.Array(PreviewGuard),
  changes: Type.Unsafe<readonly PreviewValue[]>(Type.Array(AnyObject)),
  diffs: Type.Array(PreviewDiff),
  hunks: Type.Array(PreviewHunk),
});
export type PreviewStep = Type.Static<typeof PreviewStep>;

/** All that was found on exactly these nodes. A node may be in several sections. */
export const PreviewSection = Type.Object({
  outcome: PreviewOutcome,
  nodes: Type.Array(Type.String()),
  steps: Type.Array(PreviewStep),
  newGuards: Type.Array(NewGuards),
  unmanaged: Type.Array(Type.String(), { description: "Declarations that will no longer be managed" }),
  diagnostics: Type.Unsafe<readonly (Diagnostic & OnNodes)[]>(Type.Array(AnyObject)),
  varies: Type.Optional(
    Type.Literal(true, {
      description: "The first release made this preview, and kept only one node's values",
    }),
  ),
});
export type PreviewSection = Type.Static<typeof PreviewSection>;

/** What will be left behind on exactly these nodes. */
export const PreviewLeftBehind = Type.Object({
  nodes: Type.Array(Type.String()),
  things: Type.Unsafe<readonly PreviewedThing[]>(LeftBehindList),
});
export type PreviewLeftBehind = Type.Static<typeof PreviewLeftBehind>;

export interface PreviewedThing extends LeftBehind {
  /** The node's present revision still declares it. */
  readonly new?: true;
}
