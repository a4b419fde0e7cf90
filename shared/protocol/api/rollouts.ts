import Type from "typebox";
import { DAY } from "../duration.ts";
import { ACTIVE_RUN_STATES, FINAL_RUN_STATES } from "../run.ts";
import { CLOSED, Nullable, SelectorText, Sha256, Timestamp } from "./common.ts";
import { LeftBehindList } from "./ledger.ts";
import { Commit, NamedCommit } from "./revisions.ts";

export const RolloutState = Type.Enum(["running", "paused", "halted", "done", "aborted", "rolled_back"]);
export type RolloutState = Type.Static<typeof RolloutState>;

export const RolloutAction = Type.Enum(["pause", "resume", "abort", "retry", "rollback"]);
export type RolloutAction = Type.Static<typeof RolloutAction>;

const Amount = Type.Union(
  [Type.Integer({ minimum: 0, maximum: 1e9 }), Type.String({ pattern: "^\\d{1,9}(\\.\\d{1,9}%|%)?$" })],
  { description: "A number of nodes, or a share such as 25%" },
);
export type Amount = Type.Static<typeof Amount>;

const Command = Type.String({ minLength: 1, maxLength: 16_384 });

const Cap = Type.Object(
  {
    key: Type.String({ maxLength: 1024, description: "A selector key, such as tag or normal.rack" }),
    limit: Type.Integer({ minimum: 1 }),
  },
  CLOSED,
);
export type Cap = Type.Static<typeof Cap>;

const optionFields = {
  select: Type.Optional(SelectorText),
  exclude: Type.Optional(Type.Array(SelectorText, { description: "Node names, globs or selectors" })),
  canary: Type.Optional(Amount),
  batch: Type.Optional(Amount),
  maxPer: Type.Optional(Type.Array(Cap, { maxItems: 16 })),
  maxFailures: Type.Optional(Amount),
  before: Type.Optional(Command),
  after: Type.Optional(Command),
  hooksOn: Type.Optional(SelectorText),
  health: Type.Optional(Command),
  bakeMs: Type.Optional(Type.Integer({ minimum: 0, maximum: DAY })),
  timeoutMs: Type.Optional(
    Type.Integer({ minimum: 1, maximum: DAY, description: "For each run, hook and health check" }),
  ),
  manual: Type.Optional(Type.Boolean()),
  autoRollback: Type.Optional(Type.Boolean()),
};

export const RolloutOptions = Type.Object(optionFields);
export type RolloutOptions = Type.Static<typeof RolloutOptions>;

export const StartRolloutBody = Type.Object(
  {
    revision: Sha256,
    commit: NamedCommit,
    preview: Type.Optional(
      Type.String({ description: "A preview of this revision and these nodes. Without it, one is made" }),
    ),
    allowMassRemoval: Type.Optional(
      Type.Boolean({ description: "Start it although a node would lose most of what it has" }),
    ),
    ...optionFields,
  },
  CLOSED,
);
export type StartRolloutBody = Type.Static<typeof StartRolloutBody>;

const WaveKind = Type.Enum(["canary", "batch", "retry", "rollback"]);
export type WaveKind = Type.Static<typeof WaveKind>;

const waveFields = {
  number: Type.Integer({ description: "Counted from 1" }),
  kind: WaveKind,
  size: Type.Integer(),
};

/** The first seven add up to the total. */
export const RolloutCounts = Type.Object({
  pending: Type.Integer(),
  active: Type.Integer(),
  changed: Type.Integer(),
  unchanged: Type.Integer(),
  failed: Type.Integer({ description: "Failed or interrupted" }),
  unreachable: Type.Integer(),
  skipped: Type.Integer({ description: "Locked or deleted; their state is `cancelled`" }),
  total: Type.Integer(),
  drained: Type.Integer({ description: "Left drained: `before` has run for them, and `after` has not" }),
});
export type RolloutCounts = Type.Static<typeof RolloutCounts>;

const summaryFields = {
  id: Type.String(),
  state: RolloutState,
  reason: Nullable(Type.String({ description: "Why it paused, halted, was aborted or rolls back" })),
  rollback: Type.Boolean({ description: "Its waves now restore earlier revisions" }),
  takesBack: Type.Boolean({ description: "Its rollback takes back what it added" }),
  settled: Type.Boolean({ description: "Nothing more happens until someone acts" }),
  revision: Type.String(),
  commit: Nullable(Commit),
  environment: Type.String(),
  by: Type.String(),
  options: RolloutOptions,
  wave: Nullable(Type.Object(waveFields, { description: "The latest" })),
  counts: RolloutCounts,
  startedAt: Timestamp,
  updatedAt: Timestamp,
  endedAt: Nullable(Timestamp),
};

export const RolloutSummary = Type.Object(summaryFields);
export type RolloutSummary = Type.Static<typeof RolloutSummary>;

export const RolloutNodeState = Type.Enum(["pending", ...ACTIVE_RUN_STATES, ...FINAL_RUN_STATES]);

export const RolloutPhase = Type.Enum(["check", "before", "converge", "health", "after"]);
export type RolloutPhase = Type.Static<typeof RolloutPhase>;

export const RolloutNode = Type.Object({
  name: Type.String(),
  state: RolloutNodeState,
  run: Nullable(Type.String({ description: "The run under way, or the one that decided its state" })),
  phase: Nullable(RolloutPhase),
  wave: Nullable(Type.Integer()),
  reason: Nullable(Type.String({ description: "What went wrong on it" })),
  reasonRun: Nullable(Type.String({ description: "The run in which that went wrong" })),
  drained: Type.Boolean(),
  rolledBack: Type.Boolean(),
});
export type RolloutNode = Type.Static<typeof RolloutNode>;

export const NotUndone = Type.Object({
  nodes: Type.Array(Type.String()),
  declarations: Type.Array(Type.String(), { description: "Those that the earlier revision does not manage" }),
  note: Nullable(Type.String({ description: "Why the declarations cannot be listed" })),
  leftBehind: Type.Optional(LeftBehindList),
});
export type NotUndone = Type.Static<typeof NotUndone>;

export const RollbackQuery = Type.Object({
  prune: Type.Optional(
    Type.Boolean({ description: "Take back what the rollout added, even if its policy does not prune" }),
  ),
});

export const RollbackPreview = Type.Object({
  previews: Type.Array(Type.String(), { description: "The id of a preview for each earlier revision" }),
  unassigned: Type.Array(Type.String(), {
    description: "The nodes that had no revision, and stay as they are",
  }),
  emptyRevision: Type.Optional(
    Type.String({
      description: "What the nodes that had no revision get, in a rollback that takes things back",
    }),
  ),
});
export type RollbackPreview = Type.Static<typeof RollbackPreview>;

export const RolloutView = Type.Object({
  ...summaryFields,
  nodes: Type.Array(RolloutNode),
  waves: Type.Array(Type.Object(waveFields)),
  drained: Type.Array(Type.String(), { description: "The nodes left drained" }),
  rollbackPreview: Nullable(RollbackPreview),
  notUndone: Type.Array(NotUndone, { description: "What its rollback leaves in place" }),
});
export type RolloutView = Type.Static<typeof RolloutView>;

export const RolloutProgressEvent = Type.Union([
  Type.Object({ at: Timestamp, type: Type.Literal("wave"), wave: Type.Object(waveFields) }),
  Type.Object({ at: Timestamp, type: Type.Literal("node"), node: RolloutNode }),
  Type.Object({
    at: Timestamp,
    type: Type.Literal("state"),
    state: RolloutState,
    reason: Nullable(Type.String()),
  }),
]);
export type RolloutProgressEvent = Type.Static<typeof RolloutProgressEvent>;

export const RolloutProgress = Type.Object({
  rollout: RolloutSummary,
  events: Type.Array(RolloutProgressEvent, { description: "At most 1,000. They are kept for a day" }),
  next: Type.Integer({ description: "The `after` that continues from here" }),
  more: Type.Boolean({ description: "Further events are ready" }),
});
export type RolloutProgress = Type.Static<typeof RolloutProgress>;
