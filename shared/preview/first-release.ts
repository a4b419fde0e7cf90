import type { PreviewChange, PreviewGroup, PreviewView } from "../protocol/api/previews.ts";
import type { Diagnostic } from "../protocol/diagnostic.ts";
import { actionOf } from "../protocol/step-action.ts";
import {
  type Detail,
  diagnosticSite,
  digest,
  distinct,
  type Finding,
  type Keyed,
  type Subject,
} from "./findings.ts";
import type { Group } from "./merging.ts";
import { sectionsOf } from "./sections.ts";

// Reads the previews that the first release stored or serves. It kept a finding whole, and only one node's where
// many differed.

type WholeFinding =
  | { readonly step: PreviewChange }
  | { readonly unmanaged: string }
  | { readonly error: Diagnostic };

interface KeyedWhole {
  readonly key: string;
  readonly finding: WholeFinding;
  readonly general?: KeyedWhole;
}

export interface FirstReleaseGroup extends Pick<PreviewGroup, "outcome" | "nodes" | "varies"> {
  readonly findings: readonly KeyedWhole[];
}

/** The first release's view has none of the optional keys. */
export type AnyReleasePreview = Omit<PreviewView, NewerKeys> & Partial<Pick<PreviewView, NewerKeys>>;
type NewerKeys =
  | "cancelledBy"
  | "commit"
  | "diff"
  | "sections"
  | "hostnames"
  | "leftBehind"
  | "massRemoval"
  | "withoutLedger"
  | "lostLedger"
  | "outdated";

export function completeView(view: AnyReleasePreview): PreviewView {
  const { cancelledBy = null, commit = null, diff = false, hostnames = {} } = view;
  const sections = view.sections ?? sectionsOf(view.groups.map(fromViewedGroup));
  return {
    leftBehind: [],
    massRemoval: null,
    withoutLedger: [],
    lostLedger: [],
    outdated: [],
    ...view,
    cancelledBy,
    commit,
    diff,
    sections,
    hostnames,
  };
}

/** From a batch's result. */
export function fromStoredGroup({ findings, varies, ...group }: FirstReleaseGroup): Group {
  const bySubject = new Map<string, Finding>();
  for (const { subject, details } of findings.map(findingOf)) {
    const earlier = bySubject.get(subject.key)?.details ?? [];
    bySubject.set(subject.key, { subject, details: distinct([...earlier, ...details]) });
  }
  return { ...group, findings: [...bySubject.values()], varies: varies || undefined };
}

function fromViewedGroup({ steps, unmanaged, diagnostics, ...group }: PreviewGroup): Group {
  const findings = [
    ...steps.map((step) => ({ step })),
    ...unmanaged.map((declaration) => ({ unmanaged: declaration })),
    ...diagnostics.map((error) => ({ error })),
  ];
  return fromStoredGroup({
    ...group,
    findings: findings.map((finding) => ({ key: digest(finding), finding })),
  });
}

function findingOf({ key, finding, general }: KeyedWhole): Finding {
  const wider = general && findingOf(general);
  const subject = subjectOf(finding);
  return {
    subject: { key: digest(subject), value: subject, general: wider?.subject },
    // The whole's key covers content that is not shown, so it goes to the one detail that every step and error has.
    details: detailsOf(finding).map((value, at): Keyed<Detail> => ({
      key: at === 0 ? key : digest(value),
      value,
      general: wider?.details[at],
    })),
  };
}

function subjectOf(finding: WholeFinding): Subject {
  if ("unmanaged" in finding) return finding;
  if ("error" in finding) return { errorsAt: diagnosticSite(finding.error) };
  const { name, when, origin, changes = [], unobserved, refreshOnly, reboot } = finding.step;
  const action = actionOf(changes);
  const orderOnly = (when === "recheck" && !unobserved && !refreshOnly && !reboot) || undefined;
  return {
    step: { name, declaration: origin.declaration, when, action, unobserved, refreshOnly, reboot, orderOnly },
  };
}

function detailsOf(finding: WholeFinding): Detail[] {
  if ("unmanaged" in finding) return [];
  if ("error" in finding) return [finding];
  const { origin, command = [], changes = [] } = finding.step;
  return [
    { command: { command } },
    { position: { place: origin.place, stage: 0 } },
    ...changes.map((change) => ({ change })),
  ];
}
