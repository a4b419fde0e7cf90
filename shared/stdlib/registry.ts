import { CONTROLLER_MESSAGE_TYPES } from "../protocol/agent-protocol.ts";
import type { Capabilities } from "../protocol/capabilities.ts";
import { ESCAPES_CAPABILITY } from "../protocol/escapes.ts";
import type { BuiltinDescriptor } from "./descriptors/builtin.ts";
import type { ProbeDescriptor } from "./descriptors/probe.ts";
import { TYPES } from "./types/index.ts";

export const PROBES: ReadonlyMap<string, ProbeDescriptor> = new Map(
  TYPES.flatMap(({ probes = [] }) => probes).map((probe) => [probe.kind, probe]),
);

export const BUILTINS: ReadonlyMap<string, BuiltinDescriptor> = new Map(
  TYPES.flatMap(({ builtins = [] }) => builtins).map((builtin) => [builtin.name, builtin]),
);

/** What an agent of this release can do. */
export const CAPABILITIES: Capabilities = {
  probes: Object.fromEntries([...PROBES.values()].map(({ kind, fields }) => [kind, fields])),
  builtins: Object.fromEntries([...BUILTINS.values()].map(({ name, options }) => [name, options])),
  messages: CONTROLLER_MESSAGE_TYPES,
  steps: ["verify", "ledger", ESCAPES_CAPABILITY],
};
