import type { ProbeKinds } from "../probes/probe-kind.ts";

export const SYSTEM_PROBES: ProbeKinds = {};
