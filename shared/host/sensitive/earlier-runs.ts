import { HIDDEN } from "../../protocol/probe.ts";
import type { StepResult } from "../../protocol/step-result.ts";

/** What the journal of an earlier release, which kept no record of sensitive content, tells of one step. */
export type Evidence =
  | { readonly kind: "secret" | "sensitive"; readonly path: string }
  | { readonly kind: "public"; readonly path: string; readonly hash: string }
  /** A secret may have gone into a file that the journal does not name. */
  | { readonly kind: "unnamed" };

/** A step that began and has no result may have written anything. */
export function evidenceOf(step: string, result: StepResult | undefined): Evidence | undefined {
  // That goes into /etc/shadow, which is never shown.
  if (step.startsWith("set the password of ")) return undefined;
  const changes = result?.changes ?? [];
  const wasSealed = changes.some(({ field }) => field === "holds");
  const path = /^(?:file|cat >) (\/.*)$/s.exec(step)?.[1];
  if (path === undefined)
    return wasSealed || (result === undefined && step.startsWith("line ")) ? { kind: "unnamed" } : undefined;
  if (wasSealed) return { kind: "secret", path };
  const hash = changes.find(({ field }) => field === "content")?.to;
  if (result === undefined || hash === HIDDEN) return { kind: "sensitive", path };
  return typeof hash === "string" && result.state === "changed" ? { kind: "public", path, hash } : undefined;
}
