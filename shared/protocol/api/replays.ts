import Type from "typebox";
import type { Configuration } from "../nodes/configuration.ts";
import type { PeerAnswers } from "../nodes/peers.ts";
import { type Conclusion, RECORDING_FORMAT, RECORDING_VERSION } from "../replay.ts";
import { AgentCapabilities } from "./agent-messages.ts";
import { AnyObject, Diagnostics, Timestamp } from "./common.ts";
import { LedgerSummarySchema, PruningInputsSchema } from "./ledger.ts";
import { PushBody } from "./revisions.ts";
import { PlanView } from "./runs.ts";

export const ReplayView = Type.Object({
  run: Type.String(),
  node: Type.String(),
  same: Type.Boolean({ description: "Whether it gave the very plan, or the very errors, that the run had" }),
  outcome: Type.Enum(["planned", "rejected"]),
  steps: Type.Integer(),
  differences: Type.Array(Type.String()),
  diagnostics: Diagnostics,
});
export type ReplayView = Type.Static<typeof ReplayView>;

const Strings = Type.Array(Type.String());
const Peer = Type.Object({ name: Type.String(), tags: Strings, facts: AnyObject });

/** All that a run's evaluation read, and what it concluded. Secrets appear by name only. */
export const Recording = Type.Object({
  format: Type.Literal(RECORDING_FORMAT),
  version: Type.Literal(RECORDING_VERSION),
  run: Type.Object({ id: Type.String(), revision: Type.String(), observedAt: Timestamp }),
  configuration: Type.Unsafe<Configuration>(
    Type.Object({
      name: Type.String(),
      chef_environment: Type.String(),
      run_list: Strings,
      normal: AnyObject,
    }),
  ),
  facts: AnyObject,
  owed: Strings,
  capabilities: Type.Optional(AgentCapabilities),
  ledger: Type.Optional(LedgerSummarySchema),
  observations: Type.Array(Type.Object({ probe: Type.String(), answer: AnyObject })),
  peers: Type.Unsafe<PeerAnswers>(Type.Record(Type.String(), Type.Array(Peer))),
  pruning: Type.Optional(PruningInputsSchema),
  conclusion: Type.Unsafe<Conclusion>(
    Type.Union([
      Type.Object({ plan: PlanView }, { additionalProperties: false }),
      Type.Object({ diagnostics: Diagnostics }, { additionalProperties: false }),
    ]),
  ),
  files: PushBody.properties.files,
  library: PushBody.properties.files,
});
export type Recording = Type.Static<typeof Recording>;
