import Type from "typebox";
import { DAY } from "../duration.ts";
import type { Difference } from "../probe.ts";
import {
  AnyObject,
  CLOSED,
  Diagnostics,
  EnvironmentName,
  Nullable,
  SelectorText,
  Sha256,
  Timestamp,
} from "./common.ts";
import { Commit, NamedCommit } from "./revisions.ts";
import { PreviewLeftBehind, PreviewOutcome, PreviewSection, stepFlags } from "./preview-sections.ts";

const targetFields = {
  select: Type.Optional(SelectorText),
  exclude: Type.Optional(Type.Array(SelectorText, { description: "Node names, globs or selectors" })),
  live: Type.Optional(Type.Boolean({ description: "Take a fresh snapshot of each node first" })),
  timeoutMs: Type.Optional(
    Type.Integer({ minimum: 1, maximum: DAY, description: "How long the nodes have to observe" }),
  ),
};

export const StartPreviewBody = Type.Object(
  {
    revision: Sha256,
    commit: NamedCommit,
    diff: Type.Optional(Type.Boolean({ description: "Work out how the content of files changes" })),
    ...targetFields,
  },
  CLOSED,
);
export type StartPreviewBody = Type.Static<typeof StartPreviewBody>;

/** A drift report is a preview of the revision that each node has. */
export const StartDriftBody = Type.Object(
  { environment: Type.Optional(EnvironmentName), ...targetFields },
  CLOSED,
);
export type StartDriftBody = Type.Static<typeof StartDriftBody>;

/** A step of the plans of a group's nodes. */
export const PreviewChange = Type.Object({
  name: Type.String(),
  when: Type.Enum(["always", "recheck", "refresh"]),
  origin: Type.Object({ declaration: Type.String(), place: Type.String() }),
  changes: Type.Optional(Type.Unsafe<readonly Difference[]>(Type.Array(AnyObject))),
  command: Type.Optional(Type.Union([Type.String(), Type.Array(Type.String())])),
  ...stepFlags,
  diff: Type.Optional(Type.String({ description: "A unified diff. The sections say whether it is exact" })),
});
export type PreviewChange = Type.Static<typeof PreviewChange>;

/** Nodes whose whole plans are alike. Each node is in one group. */
export const PreviewGroup = Type.Object({
  outcome: PreviewOutcome,
  nodes: Type.Array(Type.String()),
  steps: Type.Array(PreviewChange),
  unmanaged: Type.Array(Type.String(), { description: "Declarations that will no longer be managed" }),
  diagnostics: Diagnostics,
  varies: Type.Boolean({
    description: "The values differ from node to node, and are the first node's. The sections have all",
  }),
});
export type PreviewGroup = Type.Static<typeof PreviewGroup>;

/** Counts things: those that are taken back, and all that the nodes have. */
const removalCounts = { removed: Type.Integer(), total: Type.Integer() };

export const MassRemoval = Type.Object(
  { nodes: Type.Array(Type.String()), ...removalCounts },
  { description: "The nodes that would each lose most of what they have" },
);
export type MassRemoval = Type.Static<typeof MassRemoval>;

export const PreviewNode = Type.Object({
  name: Type.String(),
  outcome: PreviewOutcome,
  signature: Nullable(
    Type.String({
      description:
        "Equal where the same source declarations change, with the same commands, removals and reboots; null where none does",
    }),
  ),
  snapshotAt: Nullable(Timestamp),
  massRemoval: Type.Optional(
    Type.Object(removalCounts, { description: "It would lose most of what it has" }),
  ),
});
export type PreviewNode = Type.Static<typeof PreviewNode>;

const summaryFields = {
  id: Type.String(),
  state: Type.Enum(["observing", "evaluating", "done", "failed"]),
  reason: Nullable(Type.String({ description: "Why it failed" })),
  cancelledBy: Nullable(Type.String({ description: "Set if it failed because it was cancelled" })),
  revision: Nullable(Type.String({ description: "Null only in a drift report" })),
  commit: Nullable(Commit),
  environment: Type.String(),
  by: Type.String(),
  live: Type.Boolean(),
  diff: Type.Boolean(),
  total: Type.Integer({ description: "How many nodes it covers" }),
  evaluated: Type.Integer(),
  startedAt: Timestamp,
  expiresAt: Timestamp,
};

export const PreviewSummary = Type.Object(summaryFields);
export type PreviewSummary = Type.Static<typeof PreviewSummary>;

/** The results are empty until it is done. */
export const PreviewView = Type.Object({
  ...summaryFields,
  tally: Type.Record(PreviewOutcome, Type.Integer()),
  sections: Type.Array(PreviewSection),
  groups: Type.Array(PreviewGroup),
  hostnames: Type.Record(Type.String(), Type.String(), {
    description: "By node, what ${facts.hostname} stands for. Empty if no text has it",
  }),
  leftBehind: Type.Array(PreviewLeftBehind, { description: "Besides what is listed as unmanaged" }),
  massRemoval: Nullable(MassRemoval),
  withoutLedger: Type.Array(Type.String(), { description: "The nodes whose agents keep no ledger" }),
  lostLedger: Type.Array(Type.String(), { description: "The nodes whose ledgers were lost or damaged" }),
  outdated: Type.Array(Type.String(), {
    description: "The nodes on which steps may have run since their snapshots",
  }),
  warnings: Diagnostics,
  snapshots: Nullable(Type.Object({ oldestAt: Timestamp, newestAt: Timestamp, oldestNode: Type.String() })),
  unobserved: Type.Array(Type.Object({ reason: Type.String(), nodes: Type.Array(Type.String()) }), {
    description: "In a live preview, the nodes that did not observe. Their stored snapshots were used",
  }),
});
export type PreviewView = Type.Static<typeof PreviewView>;
