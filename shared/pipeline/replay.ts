import { capabilitiesOf } from "../protocol/capabilities.ts";
import type { Outcome } from "../protocol/diagnostic.ts";
import type { PruningInputs } from "../protocol/ledger.ts";
import type { Configuration } from "../protocol/nodes/configuration.ts";
import type { PeerAnswers } from "../protocol/nodes/peers.ts";
import type { Conclusion } from "../protocol/replay.ts";
import type { Snapshot } from "../protocol/snapshot.ts";
import type { NodeInputs, Planned, Program } from "./evaluation.ts";
import { withinCapabilities } from "./needs.ts";

export interface RecordedInputs {
  readonly configuration: Configuration;
  readonly snapshot: Snapshot;
  readonly peers: PeerAnswers;
  readonly pruning?: PruningInputs;
}

export function fleetInputs({ configuration, snapshot, peers, pruning }: RecordedInputs): NodeInputs {
  const { facts } = snapshot;
  const capabilities = capabilitiesOf(snapshot);
  return { ...pruning, setting: "fleet", configuration, facts, capabilities, peers };
}

/** Evaluates a policy from what a run recorded, and from nothing else. */
export function replay(program: Outcome<Program>, inputs: RecordedInputs): Outcome<Planned> {
  if (!program.ok) return program;
  const { snapshot } = inputs;
  const resolution = program.value.resolve(fleetInputs(inputs));
  if ("needsPeers" in resolution) {
    const diagnostics = resolution.needsPeers.map(({ selector, facts }) => ({
      severity: "error" as const,
      code: "not-recorded",
      message: `The policy asks nodes() for [${facts.join(", ")}] of '${selector}', which the run did not ask.`,
    }));
    return { ok: false, diagnostics };
  }
  const catalog = withinCapabilities(resolution, snapshot);
  if (!catalog.ok) return catalog;
  const planned = catalog.value.plan(snapshot);
  return planned.ok ? { ...planned, diagnostics: [...catalog.diagnostics, ...planned.diagnostics] } : planned;
}

export function conclusionOf(outcome: Outcome<Planned>): Conclusion {
  return outcome.ok ? { plan: outcome.value.plan } : { diagnostics: outcome.diagnostics };
}
