import { thingOf, type ThingState } from "../../../protocol/ledger.ts";
import { type Observation, probeKey } from "../../../protocol/probe.ts";
import type { DeclaredThing, GuardedCommand, ThingRules } from "../../descriptors/thing.ts";
import { pathThing, unitAt } from "../file/thing.ts";

export const serviceRules: ThingRules = {
  kind: "service",
  declaredBy: { unit: declaredService, service: declaredService },
  existence: { aspect: "exists", absent: false },
  label: (name) => `service ${name}`,
  overlaps: (name) =>
    [name, `${name}.service`]
      .map((unit) => `/etc/systemd/system/${unit}`)
      .filter(unitAt)
      .map(pathThing),
  // Only the node knows which names are one unit, and which units stop with another.
  alias: () => "service",
  observed(name, observations) {
    const answer = ["unit", "service"]
      .flatMap((kind) => [probeKey(kind, name), probeKey(kind, `${name}.service`)])
      .map((probe) => observations.get(probe))
      .find((each) => each !== undefined && !("error" in each));
    return answer && serviceState(answer);
  },
};

/** One that is starting or restarting counts as running, since it would have to be stopped. */
export function serviceState({ state, enabled }: Observation): ThingState {
  return {
    ...(state !== undefined && { running: state !== "stopped" }),
    ...(enabled !== undefined && { enabled }),
  };
}

function declaredService({ subject, expected }: GuardedCommand): DeclaredThing | undefined {
  if (typeof subject !== "string") return undefined;
  return { thing: thingOf("service", subject.replace(/\.service$/, "")), state: serviceState(expected) };
}
