import Type from "typebox";
import { DAY } from "../duration.ts";
import type { Plan } from "../plan.ts";
import { ACTIVE_RUN_STATES, FINAL_RUN_STATES, VERIFICATION_KINDS } from "../run.ts";
import { RUN_KIND_NAMES } from "../run-kinds.ts";
import { STEP_STATES } from "../step-result.ts";
import type { Drift } from "../verification.ts";
import { Differences, StepResultFields } from "./agent-messages.ts";
import { CLOSED, Diagnostics, NodeName, Nullable, SelectorText, Timestamp } from "./common.ts";
import { LeftBehindList } from "./ledger.ts";
import { Commit } from "./revisions.ts";

export const RunState = Type.Enum([...ACTIVE_RUN_STATES, ...FINAL_RUN_STATES]);

const summaryFields = {
  id: Type.String(),
  node: Type.String(),
  state: RunState,
  kind: Type.Enum([...RUN_KIND_NAMES]),
  environment: Type.String(),
  by: Type.String(),
  revision: Nullable(Type.String()),
  commit: Nullable(Commit),
  rollout: Nullable(Type.String()),
  schedule: Nullable(Type.String()),
  reason: Nullable(Type.String({ description: "Why it did not succeed" })),
  queuedAt: Timestamp,
  startedAt: Nullable(Timestamp),
  endedAt: Nullable(Timestamp),
  tally: Type.Partial(Type.Record(Type.Enum(STEP_STATES), Type.Integer())),
  verification: Nullable(
    Type.Enum(VERIFICATION_KINDS, {
      description: "Whether the node was as declared after the steps that ran",
    }),
  ),
};

export const RunSummary = Type.Object(summaryFields);
export type RunSummary = Type.Static<typeof RunSummary>;

const OriginView = Type.Object({ declaration: Type.String(), place: Type.String() });

const StepView = Type.Object({
  ...StepResultFields,
  stage: Type.Integer({ description: "Counted from 1" }),
  origin: OriginView,
});
export type StepView = Type.Static<typeof StepView>;

const DriftView = Type.Unsafe<Drift>(
  Type.Object({
    name: Type.String(),
    origin: OriginView,
    verify: Type.Enum(["fail", "warn"]),
    reason: Type.String(),
    changes: Differences,
    unknown: Type.Optional(Type.Literal(true, { description: "A guard could not be asked" })),
  }),
);

export const RunView = Type.Object({
  ...summaryFields,
  steps: Type.Array(StepView, { description: "Those that have ended" }),
  drift: Type.Array(DriftView, {
    description:
      "What was not as declared after the last stage, but for the steps that failed or were skipped",
  }),
  leftBehind: LeftBehindList,
  diagnostics: Diagnostics,
});
export type RunView = Type.Static<typeof RunView>;

export const PlanView = Type.Unsafe<Plan>(
  Type.Object({
    node: Type.String(),
    stages: Type.Array(
      Type.Object({
        steps: Type.Array(
          Type.Object({ name: Type.String(), when: Type.Enum(["always", "recheck", "refresh"]) }),
        ),
      }),
    ),
  }),
);

export const QueueRunsBody = Type.Object(
  {
    nodes: Type.Optional(Type.Array(NodeName, { minItems: 1 })),
    select: Type.Optional(SelectorText),
    dryRun: Type.Optional(Type.Boolean()),
    allowReboot: Type.Optional(Type.Boolean()),
    allowMassRemoval: Type.Optional(
      Type.Boolean({ description: "Run although a node would lose most of what it has" }),
    ),
    timeoutMs: Type.Optional(Type.Integer({ minimum: 1, maximum: 365 * DAY })),
  },
  CLOSED,
);
export type QueueRunsBody = Type.Static<typeof QueueRunsBody>;

export const QueuedRuns = Type.Object({
  runs: Type.Array(RunSummary),
  refused: Type.Array(Type.Object({ node: Type.String(), reason: Type.String() })),
});
export type QueuedRuns = Type.Static<typeof QueuedRuns>;

export const LiveOutput = Type.Object({
  chunks: Type.Array(Type.Object({ step: Type.String(), text: Type.String() })),
  next: Type.Integer({ description: "The `after` that continues from here" }),
  ended: Type.Boolean(),
});
export type LiveOutput = Type.Static<typeof LiveOutput>;
