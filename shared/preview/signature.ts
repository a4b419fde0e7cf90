import { type Detail, digest, type Finding, type Keyed, type StepSubject } from "./findings.ts";
import { isOwnCommand } from "./steps.ts";

/** What a purge deletes, and the packages that go along with another. */
const REMOVED_FIELDS: ReadonlySet<string> = new Set(["files", "also_removed"]);

/**
 * What a node's canary must have in common with it, as `PLACES.RISKS`: digests of the places of the declarations that
 * change or may change, and of the commands, removals and reboots. Null if the plan is empty.
 */
export function signatureOf(findings: readonly Finding[]): string | null {
  const steps = findings.flatMap(({ subject, details }) => {
    const general = mostGeneral(subject);
    return "step" in general ? [{ step: general.step, details: details.map(mostGeneral) }] : [];
  });
  if (steps.length === 0) return null;
  const leading = steps.filter(({ step }) => step.when === "always" || step.unobserved);
  const places = (leading.length > 0 ? leading : steps).flatMap(({ details }) =>
    details.flatMap((detail) => ("position" in detail ? [detail.position.place] : [])),
  );
  const risks = steps
    .flatMap(({ step, details }) => risksOf(step, details))
    .map((risk) => JSON.stringify(risk));
  return `${digest([...new Set(places)].sort())}.${digest(risks.sort())}`;
}

/** Only what a preview shows, since anyone who may see that sees the signature too. */
function risksOf(step: StepSubject, details: readonly Detail[]): unknown[] {
  if (step.orderOnly) return [];
  const commands = details.filter((detail) => "command" in detail || "guard" in detail);
  const removed = details.filter((detail) => "change" in detail && REMOVED_FIELDS.has(detail.change.field));
  // A purge's command lists the files that stay.
  if (removed.length > 0) return [[step.name, removed]];
  if (step.action === "remove" || step.takesBack || step.reboot) return [[step.name, commands]];
  return isOwnCommand(step) ? commands : [];
}

function mostGeneral<T>({ value, general }: Keyed<T>): T {
  return general ? mostGeneral(general) : value;
}
