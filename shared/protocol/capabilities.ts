import type { Diagnostic, Place } from "./diagnostic.ts";
import { ESCAPES_CAPABILITY } from "./escapes.ts";
import { ownValue } from "./json.ts";
import { builtinOf, type Step } from "./plan.ts";
import { type Guard, parseProbeKey, type SealedSubject } from "./probe.ts";

/** Names, each with the names of its parts. */
type Features = Readonly<Record<string, readonly string[]>>;

/** What an agent can do. It is the field `capabilities` of `hello`, so its shape is public. */
export interface Capabilities {
  /** The fields of each kind of probe. */
  readonly probes: Features;
  /** The options of each builtin. */
  readonly builtins: Features;
  /** The types of the controller's messages that it acts on. Check it before sending one that the first release lacks. */
  readonly messages: readonly string[];
  /** The keys of a step that it acts on, beyond those of the first release. It ignores any other. With `escapes` it can escape secrets. */
  readonly steps: readonly string[];
}

const PATH_FIELDS = ["exists", "type", "mode", "owner", "group", "uid", "gid", "target"];
const FILE_OPTIONS = ["mode", "owner", "group", "parents", "force"];

/** What the agents of the first release can do, which do not say so themselves. This list never changes. */
export const FIRST_RELEASE_CAPABILITIES: Capabilities = {
  probes: {
    command: ["succeeds"],
    path: PATH_FIELDS,
    file: [...PATH_FIELDS, "content"],
    line: ["present", "others"],
    unmanaged: ["files"],
    deb: ["installed", "present", "purged", "version", "held"],
    deb_update: ["latest"],
    apt_index: ["fresh"],
    rpm: ["installed", "present", "epoch", "version", "release"],
    rpm_update: ["latest"],
    service: ["state", "enabled", "static"],
    user: ["exists", "uid", "gid", "group", "groups", "home", "shell", "comment"],
    group: ["exists", "gid"],
    password: ["content"],
    ssh_keys: ["keys", "protected"],
    sysctl: ["value"],
    checksum: ["sha256"],
    git: ["exists", "repository", "revision", "modified"],
    archive: ["unpacked", "sha256"],
  },
  builtins: {
    "mosa:write": FILE_OPTIONS,
    "mosa:directory": FILE_OPTIONS,
    "mosa:link": [...FILE_OPTIONS, "target"],
    "mosa:remove": ["force"],
    "mosa:purge": [],
    "mosa:line": ["match", "absent"],
    "mosa:apt": [],
    "mosa:user": ["uid", "gid", "group", "groups", "home", "shell", "comment", "system", "create_home"],
    "mosa:password": [],
    "mosa:ssh-keys": [],
    "mosa:sysctl": [],
    "mosa:download": [...FILE_OPTIONS, "sha256"],
    "mosa:unpack": ["path", "sha256", "strip", "owner"],
    "mosa:remove-unpacked": [],
  },
  messages: ["welcome", "observe", "stage", "end"],
  steps: [],
};

/** The capabilities that a `hello` states or implies, without any key that a later release has added. */
export function capabilitiesOf(hello: { readonly capabilities?: Capabilities }): Capabilities {
  const { probes, builtins, messages, steps } = hello.capabilities ?? FIRST_RELEASE_CAPABILITIES;
  return { probes, builtins, messages, steps };
}

export function keepsLedger({ steps }: Capabilities): boolean {
  return steps.includes("ledger");
}

/** What one exec of a catalog asks of an agent. */
export interface ExecNeeds extends Pick<Step, "command" | "batch"> {
  readonly guards: readonly Guard[];
  /** The keys of its step that an agent must not ignore. */
  readonly keys: readonly string[];
  escapesSecrets(): boolean;
  /** The innermost declaration that the policy itself wrote, such as `file['/etc/motd']`. */
  origin(): { readonly declaration: string; readonly place: Place };
}

/** One more diagnostic counts the declarations beyond these. */
const MAX_DIAGNOSTICS = 50;

/**
 * An error for each declaration that needs something which the `current` release has and the `agent` lacks.
 * What neither has, such as a misspelt builtin, no upgrade would mend: it fails only if its step runs.
 */
export function checkCapabilities(
  catalog: { needs(): Iterable<ExecNeeds> },
  agent: Capabilities,
  current: Capabilities,
): Diagnostic[] {
  const probes = gapsIn(agent.probes, current.probes);
  const builtins = gapsIn(agent.builtins, current.builtins);
  const keys = current.steps.filter((key) => !agent.steps.includes(key));
  if (probes.size === 0 && builtins.size === 0 && keys.length === 0) return [];
  const unmet = new Map<string, { readonly place: Place; readonly missing: Set<string> }>();
  for (const exec of catalog.needs()) {
    const missing = [
      ...exec.guards.flatMap((guard) => missingForGuard(guard, probes)),
      ...missingForCommand(exec, builtins),
      ...exec.keys.filter((key) => keys.includes(key)).map((key) => `the argument '${key}' of exec`),
      ...(keys.includes(ESCAPES_CAPABILITY) && exec.escapesSecrets() ? ["the escaping of secrets"] : []),
    ];
    if (missing.length === 0) continue;
    const { declaration, place } = exec.origin();
    const earlier = unmet.get(declaration)?.missing ?? [];
    unmet.set(declaration, { place, missing: new Set([...earlier, ...missing]) });
  }
  const diagnostics = [...unmet].slice(0, MAX_DIAGNOSTICS).map(([declaration, { place, missing }]) => ({
    ...outdatedAgent(
      `The node's agent is too old for ${declaration}: it lacks ${[...missing].join(", and ")}.`,
    ),
    place,
  }));
  if (unmet.size <= MAX_DIAGNOSTICS) return diagnostics;
  return [
    ...diagnostics,
    outdatedAgent(`The node's agent is too old for ${unmet.size} declarations in all.`),
  ];
}

/** For each probe or builtin that an agent does not fully have: the parts that it lacks, or "all". */
type Gaps = ReadonlyMap<string, readonly string[] | "all">;

function gapsIn(agent: Features, current: Features): Gaps {
  const gaps = new Map<string, readonly string[] | "all">();
  for (const [name, parts] of Object.entries(current)) {
    const known = ownValue(agent, name);
    const lacking = parts.filter((part) => !known?.includes(part));
    if (known === undefined) gaps.set(name, "all");
    else if (lacking.length > 0) gaps.set(name, lacking);
  }
  return gaps;
}

function missingForGuard(guard: Guard, gaps: Gaps): string[] {
  const probe = parseProbeKey(guard.probe);
  const { kind, expected } =
    probe.kind === "sealed"
      ? (probe.subject as SealedSubject)
      : { kind: probe.kind, expected: guard.expected };
  const gap = gaps.get(kind) ?? [];
  if (gap === "all") return [`the probe '${kind}'`];
  return gap
    .filter((field) => Object.hasOwn(expected, field))
    .map((field) => `the field '${field}' of the probe '${kind}'`);
}

function missingForCommand({ command, batch = [] }: ExecNeeds, gaps: Gaps): string[] {
  const builtin = builtinOf(command);
  const gap = builtin && gaps.get(builtin.name);
  if (builtin === undefined || gap === undefined) return [];
  if (gap === "all") return [`the builtin '${builtin.name}'`];
  const words = [...builtin.words, ...batch];
  const options = words.includes("--") ? words.slice(0, words.indexOf("--")) : words;
  return gap
    .filter((option) => options.some((word) => word.startsWith(`${option}=`)))
    .map((option) => `the option '${option}' of the builtin '${builtin.name}'`);
}

function outdatedAgent(message: string): Diagnostic {
  const suggestion = "Upgrade the agent: run the install line on the node again.";
  return { severity: "error", code: "outdated-agent", message, suggestion };
}
