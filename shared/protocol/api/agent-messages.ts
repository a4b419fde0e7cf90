import Type from "typebox";
import type { Capabilities } from "../capabilities.ts";
import type { Difference } from "../probe.ts";
import { STEP_STATES, type StepResult } from "../step-result.ts";
import { AnyObject, CLOSED, NodeName, Nullable, Sha256 } from "./common.ts";
import { LedgerSummarySchema } from "./ledger.ts";

const Key = Type.String({ maxLength: 512 });
const PendingRefreshNames = Type.Unsafe<readonly string[]>(Type.Array(Type.String()));

export const Differences = Type.Unsafe<readonly Difference[]>(
  Type.Array(Type.Object({ field: Type.String(), from: Type.Unknown(), to: Type.Unknown() })),
);

export const StepResultFields = {
  name: Type.String(),
  state: Type.Enum(STEP_STATES),
  exit: Nullable(Type.Integer()),
  output: Type.String(),
  durationMs: Type.Number({ minimum: 0 }),
  reason: Type.Optional(Type.String()),
  warning: Type.Optional(Type.String()),
  changes: Type.Optional(Differences),
  diff: Type.Optional(Type.String()),
  patch: Type.Optional(AnyObject),
};

const NAME_PATTERN = "^[a-z][a-z0-9_:-]{0,39}$";
const Names = Type.Array(Type.String({ pattern: NAME_PATTERN }), { maxItems: 64 });
const Features = Type.Record(Type.String({ pattern: NAME_PATTERN }), Names, {
  ...CLOSED,
  maxProperties: 256,
});
export const AgentCapabilities = Type.Unsafe<Capabilities>(
  Type.Object({ probes: Features, builtins: Features, messages: Names, steps: Names }),
);

const Hello = Type.Object({
  type: Type.Literal("hello"),
  protocol: Type.Integer(),
  version: Type.String({ maxLength: 64 }),
  /** Left out by the agents of the first release. Read it with `capabilitiesOf`. */
  capabilities: Type.Optional(AgentCapabilities),
  facts: AnyObject,
  owed: PendingRefreshNames,
  /** Only in the first of a process or an enrolment, and only if it has entries. */
  ledger: Type.Optional(LedgerSummarySchema),
  /** The run that the agent is in the middle of. */
  run: Type.Optional(Key),
  metricsPort: Type.Optional(Type.Integer({ minimum: 1, maximum: 65_535 })),
});

const Observed = Type.Object({
  type: Type.Literal("observed"),
  key: Key,
  facts: AnyObject,
  owed: PendingRefreshNames,
  /** Or the request's `stored`, when they came out the same. */
  observations: Type.Union([Type.Array(AnyObject), Key]),
  /** Or the request's `storedLedger`. The agents of the first release keep none. */
  ledger: Type.Optional(Type.Union([LedgerSummarySchema, Key])),
});

const Reported = Type.Object({
  type: Type.Literal("reported"),
  key: Key,
  results: Type.Array(Type.Unsafe<StepResult>(Type.Object(StepResultFields))),
});

const Diffed = Type.Object({
  type: Type.Literal("diffed"),
  key: Key,
  /** One for each step that was sent. */
  diffs: Type.Array(Nullable(Type.String())),
});

/** The request could not be carried out at all. */
const Faulted = Type.Object({
  type: Type.Literal("faulted"),
  key: Key,
  reason: Type.String({ maxLength: 2000 }),
});

const Output = Type.Object({
  type: Type.Literal("output"),
  run: Key,
  step: Type.String(),
  text: Type.String(),
});

export const AgentMessage = Type.Union([Hello, Observed, Reported, Diffed, Faulted, Output]);

export type AgentMessage = Type.Static<typeof AgentMessage>;
export type Hello = Type.Static<typeof Hello>;
export type Observed = Type.Static<typeof Observed>;
export type Reported = Type.Static<typeof Reported>;
export type Diffed = Type.Static<typeof Diffed>;
export type Output = Type.Static<typeof Output>;
export type Reply = Observed | Reported | Diffed | Type.Static<typeof Faulted>;

/** The agent makes and saves its credential first and sends only the hash, so enrolling can be repeated. */
export const EnrolBody = Type.Object({ name: NodeName, credentialHash: Sha256 }, CLOSED);
export type EnrolBody = Type.Static<typeof EnrolBody>;
