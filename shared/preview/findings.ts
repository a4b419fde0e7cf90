import { hash } from "node:crypto";
import type { PreviewChange } from "../protocol/api/previews.ts";
import { type Content, isBlobReference } from "../protocol/content.ts";
import type { Diagnostic } from "../protocol/diagnostic.ts";
import type { Hash } from "../protocol/hash.ts";
import { MIB } from "../protocol/limits.ts";
import { builtinOf, type Step } from "../protocol/plan.ts";
import { shownChanges } from "../protocol/probe.ts";
import type { OwnName } from "./own-name.ts";

/** One thing that a preview found on a node. */
export type Finding =
  | { readonly step: PreviewChange }
  | { readonly unmanaged: string }
  | { readonly error: Diagnostic };

export interface KeyedFinding {
  /** Equal for equal findings. It is a digest of content that is never shown, so it must stay on the server. */
  readonly key: string;
  readonly finding: Finding;
  /** A more general form, with placeholders for the node's name: first outside the content, then inside it too. */
  readonly general?: KeyedFinding;
}

// Nodes that end up with the same content have the same change, whatever each holds now.
const OLD_CONTENT = "(current)";
const NAMED_CONTENT = "(new, with the node's name)";
const MAX_SEARCHED_BYTES = MIB;

/** Their input lists the node's other packages, which are no part of the change. */
const PACKAGE_BUILTINS: ReadonlySet<string | undefined> = new Set(["mosa:apt", "mosa:dnf"]);

export function stepFinding(step: Step, blobs: ReadonlyMap<Hash, Uint8Array>, own: OwnName): KeyedFinding {
  const { origin, ...shown } = shownStep(step);
  const { env, cwd, user } = step;
  const literal = { shown, declaration: origin.declaration, env, cwd, user };
  const keyed = (parts: typeof literal, stdin: Content | undefined): KeyedFinding => ({
    key: digest([parts, stdin]),
    finding: { step: { ...parts.shown, origin: { declaration: parts.declaration, place: origin.place } } },
  });

  const input = PACKAGE_BUILTINS.has(builtinOf(step.command)?.name) ? undefined : step.stdin;
  const forms = [keyed(literal, input)];
  const general = own.without(literal);
  if (general !== literal) forms.push(keyed(general, input));
  const stdin = searchable(input, blobs);
  const generalStdin = own.without(stdin);
  if (generalStdin !== stdin) {
    const changes = general.shown.changes?.map((change) =>
      change.field === "content" ? { ...change, to: NAMED_CONTENT } : change,
    );
    forms.push(keyed({ ...general, shown: { ...general.shown, changes } }, generalStdin));
  }
  return forms.reduceRight((wider, form) => ({ ...form, general: wider }));
}

function shownStep(step: Step): PreviewChange {
  const { name, when, origin, unobserved, refreshOnly, reboot, command, batch = [] } = step;
  const changes = shownChanges(step.changes ?? [], step.sensitive).map((change) =>
    change.field === "content" && change.from !== null ? { ...change, from: OLD_CONTENT } : change,
  );
  return {
    name,
    when,
    origin,
    changes: changes.length > 0 ? changes : undefined,
    command: typeof command === "string" ? [command, ...batch].join(" ") : [...command, ...batch],
    unobserved,
    refreshOnly,
    reboot,
  };
}

function searchable(stdin: Content | undefined, blobs: ReadonlyMap<Hash, Uint8Array>): Content | undefined {
  const bytes = isBlobReference(stdin) && stdin.size <= MAX_SEARCHED_BYTES && blobs.get(stdin.$blob);
  return bytes ? Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("latin1") : stdin;
}

export function unmanagedFinding(declaration: string, own: OwnName): KeyedFinding {
  return withGeneral(declaration, own, (unmanaged) => ({ key: digest(unmanaged), finding: { unmanaged } }));
}

/** The key leaves out the notes, so that two roles that reach the same bad line have the same error. */
export function errorFinding(diagnostic: Diagnostic, own: OwnName): KeyedFinding {
  return withGeneral(diagnostic.message, own, (message) => ({
    key: digest([diagnosticSite(diagnostic), message]),
    finding: { error: { ...diagnostic, message } },
  }));
}

/** One diagnostic for each code and place. */
export function onePerSite(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  return [...new Map(diagnostics.map((diagnostic) => [diagnosticSite(diagnostic), diagnostic])).values()];
}

function diagnosticSite({ code, place }: Diagnostic): string {
  return `${code} ${place?.file}:${place?.line}:${place?.column}`;
}

function withGeneral(text: string, own: OwnName, keyed: (text: string) => KeyedFinding): KeyedFinding {
  const general = own.without(text);
  return { ...keyed(text), general: general === text ? undefined : keyed(general) };
}

/** What a finding is about, without its values. */
export function outlineOf(finding: Finding): string {
  if ("unmanaged" in finding) return `unmanaged ${finding.unmanaged}`;
  if ("error" in finding) return `error ${diagnosticSite(finding.error)}`;
  const { name, when, unobserved, changes = [] } = finding.step;
  return JSON.stringify([name, when, unobserved, changes.map(({ field }) => field)]);
}

/** A digest of the places of the declarations that a plan changes, or may change. */
export function signatureOf(steps: readonly Step[]): string | null {
  if (steps.length === 0) return null;
  const leading = steps.filter(({ when, unobserved }) => when === "always" || unobserved);
  const places = (leading.length > 0 ? leading : steps).map(({ origin }) => origin.place);
  return digest([...new Set(places)].sort());
}

function digest(value: unknown): string {
  return hash("sha256", JSON.stringify(value), "base64url").slice(0, 22);
}
