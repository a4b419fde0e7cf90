import type { PreviewCommand, PreviewDiff, PreviewValue } from "../protocol/api/preview-sections.ts";
import { isSecretText } from "../protocol/content.ts";
import type { JsonObject } from "../protocol/json.ts";
import type { Removal } from "../protocol/ledger.ts";
import { MIB } from "../protocol/limits.ts";
import { builtinOf, isRestore, type Step } from "../protocol/plan.ts";
import {
  differences,
  type Guard,
  HIDDEN,
  parseProbeKey,
  type SealedSubject,
  shownChanges,
} from "../protocol/probe.ts";
import type { Snapshot } from "../protocol/snapshot.ts";
import { actionOf } from "../protocol/step-action.ts";
import { fileEffectOf } from "../stdlib/file-effects.ts";
import { BUILTINS } from "../stdlib/registry.ts";
import { thingKindOf } from "../stdlib/things/kinds.ts";
import { type ContentSource, shownContent, shownText } from "./content.ts";
import { chain, type Detail, distinct, type Finding, type Keyed, keyed } from "./findings.ts";
import { guardDetails } from "./guards.ts";
import { type Hunk, splitDiff } from "./hunks.ts";
import type { Inference } from "./inference.ts";
import { escapePlaceholders, type OwnName } from "./own-name.ts";
import { isOwnCommand, isRefusal } from "./steps.ts";

/** What a node's steps are read against. */
export interface PlanContext extends ContentSource, Pick<Snapshot, "observations"> {
  readonly own: OwnName;
  readonly known: Inference;
  /** What `orderOnlySteps` gives. */
  readonly orderOnly: ReadonlySet<string>;
}

/** How a step changes a file's content. */
export interface StepDiff extends Pick<PreviewDiff, "path" | "basis"> {
  /** What `unifiedDiff` gives. */
  readonly text?: string;
}

// Nodes that end up with the same content have the same change, whatever each holds now.
const OLD_CONTENT = "(current)";
const EARLIER_CONTENT = "(as it was)";
const NAMED_CONTENT = "(new, with the node's name)";
const SECRET_CONTENT = "(new, with a secret)";
const MAX_SEARCHED_BYTES = MIB;
const MAX_SHOWN_INPUT_BYTES = 64 * 1024;

export function stepFinding(
  step: Step,
  stage: number,
  diff: StepDiff | undefined,
  context: PlanContext,
): Finding {
  const { name, when, origin, unobserved, refreshOnly, reboot, removal, irreversible } = step;
  const changes = removal ? restoredValues(step, removal) : changesOf(step, context);
  const orderOnly = context.orderOnly.has(name) || undefined;
  const action =
    orderOnly || isRefusal(step) ? "change" : deletes(step, changes) ? "remove" : actionOf(changes);
  const subject = {
    name,
    declaration: origin.declaration,
    when,
    action,
    unobserved,
    refreshOnly,
    reboot,
    orderOnly,
    takesBack: removal && (true as const),
    irreversible,
  };
  return {
    subject: keyed({ step: subject }, context.own),
    details: distinct([
      chain<Detail>([[{ position: { place: origin.place, stage } }, undefined]]),
      commandDetail(step, context),
      ...(isOwnCommand(origin) ? guardDetails(step, context) : []),
      ...changes.map((change) =>
        change.field === "content" ? contentDetail(change, step, context) : keyed({ change }, context.own),
      ),
      ...(diff ? diffDetails(diff, context.own) : []),
    ]),
  };
}

/** The removals that `actionOf` cannot tell: of what Mosa put in a thing's place, of matching lines, and of a directory that is in the way. */
function deletes({ command, removal }: Step, changes: readonly PreviewValue[]): boolean {
  if (removal) return removal.aspects === undefined && actionOf(changes) !== "create";
  if (changes.some(({ field, from }) => field === "type" && from === "directory")) return true;
  return changes.some(({ field }) => field === "others") && fileEffectOf(command)?.does === "remove-text";
}

/** The hashes of contents would make each node's step its own. */
function restoredValues({ changes = [] }: Step, { thing }: Removal): PreviewValue[] {
  const hashed = thingKindOf(thing)?.privateAspects ?? [];
  return changes.map(({ field, from, to }) =>
    hashed.includes(field)
      ? { field, from: from && OLD_CONTENT, to: to && EARLIER_CONTENT }
      : { field, from, to },
  );
}

/** What the snapshot shows to differ, and what is declared of all that it does not show. */
function changesOf(step: Step, { observations, versions, known }: PlanContext): PreviewValue[] {
  const observed = shownChanges(step.changes ?? [], step.sensitive).map((change) =>
    change.field === "content" && change.from !== null ? { ...change, from: OLD_CONTENT } : change,
  );
  if (step.when !== "always" && !step.unobserved) return observed;
  const isHidden = ({ probe, mode }: Guard): boolean => {
    const observation = observations.get(probe);
    return mode === "unless" && (!observation || "error" in observation || observation.holds === false);
  };
  const declared = (step.guards ?? [])
    .filter(isHidden)
    .flatMap((guard) =>
      declaredChanges(expectedBy(guard), known.fieldsFor(guard.probe)).filter(
        ({ field }) => field !== "content" || observations.get(guard.probe)?.sameContent !== true,
      ),
    )
    .map((change) => (isSecretText(change.to) ? { ...change, to: shownText(change.to, versions) } : change));
  return [...observed, ...declared];
}

function declaredChanges(expected: JsonObject, known: JsonObject): PreviewValue[] {
  return Object.entries(expected).flatMap(([field, to]) =>
    Object.hasOwn(known, field) ? differences({ [field]: to }, known) : [{ field, to }],
  );
}

/** A sealed probe has its fields inside. */
function expectedBy({ probe, expected }: Guard): JsonObject {
  return probe.startsWith("sealed=") ? (parseProbeKey(probe).subject as SealedSubject).expected : expected;
}

function commandDetail(step: Step, context: PlanContext): Keyed<Detail> {
  const { command, batch = [], user, cwd, env, sensitive } = step;
  const isContent = step.guards?.some((guard) => "content" in expectedBy(guard));
  const stdin =
    isContent || isRestore(step) || BUILTINS.get(builtinOf(command)?.name ?? "")?.hasIncidentalInput
      ? undefined
      : step.stdin;
  const variables = Object.entries(env ?? {}).map(
    ([name, text]) => [name, sensitive ? HIDDEN : shownText(text, context.versions)] as const,
  );
  const shown: PreviewCommand = {
    command: typeof command === "string" ? [command, ...batch].join(" ") : [...command, ...batch],
    user,
    cwd,
    env: env && Object.fromEntries(variables),
    stdin: stdin && (sensitive ? HIDDEN : shownContent(stdin, context, MAX_SHOWN_INPUT_BYTES)),
  };
  return keyed({ command: shown }, context.own, sensitive && [env, stdin]);
}

/** It is compared by the step's input, which may hold the node's name. */
function contentDetail(
  change: PreviewValue,
  { stdin, sensitive }: Step,
  context: PlanContext,
): Keyed<Detail> {
  const to = sensitive ? HIDDEN : isSecretText(stdin) ? SECRET_CONTENT : undefined;
  const input = escapePlaceholders(stdin && shownContent(stdin, context, MAX_SEARCHED_BYTES));
  const literal = [{ change: { ...change, to: to ?? change.to } }, input] as const;
  const general = context.own.without(input);
  return general === input
    ? chain<Detail>([literal])
    : chain<Detail>([literal, [{ change: { ...change, to: to ?? NAMED_CONTENT } }, general]]);
}

function diffDetails({ text = "", ...file }: StepDiff, own: OwnName): Keyed<Detail>[] {
  const { hunks, ...rest } = splitDiff(text);
  if (file.basis !== "exact") rest.created = undefined;
  return [keyed({ diff: { ...file, ...rest } }, own), ...hunks.map((hunk) => hunkDetail(hunk, own))];
}

/** The name goes from the context first: changed lines that list every node are the same on all. */
function hunkDetail(found: Hunk, own: OwnName): Keyed<Detail> {
  const literal = [{ hunk: escapePlaceholders(found) }, undefined] as const;
  const { hunk } = literal[0];
  const context = own.without(hunk.context);
  const outside = context === hunk.context ? literal : ([{ hunk: { ...hunk, context } }, undefined] as const);
  const lines = own.without(hunk.lines);
  const inside =
    lines === hunk.lines ? outside : ([{ hunk: { ...hunk, lines, context } }, undefined] as const);
  return chain<Detail>([literal, outside, inside]);
}
