import type { Diagnostic } from "../protocol/diagnostic.ts";
import type { Policy } from "../protocol/policy/policy.ts";
import { Declarable } from "./checker/declarable.ts";
import { Proofreader } from "./checker/reading.ts";
import { type Doubt, trials } from "./checker/trials.ts";
import { Report } from "./diagnostics/mistake.ts";
import { LIMITS } from "./limits.ts";
import { type CompiledPolicy, loadPolicy } from "./resolver/policy/compiled-policy.ts";
import { Budget } from "./resolver/values/budget.ts";

/**
 * - `author`: all that can be found, however long it takes.
 * - `push`: a server must answer soon, so trials share a small budget. Limits, and the policy's own calls of
 *   `fail()`, are left to end the runs of the nodes that they concern.
 */
export type Audience = "author" | "push";

const WORK_ON_A_PUSH = LIMITS.work / 25;

/** A node's `normal` can override any default, so only a mistake that needs none of them is certain. */
const everyDefault: Doubt = () => true;
const undefDefaults: Doubt = ({ fallback }) =>
  fallback === undefined || (fallback.kind === "literal" && fallback.value === null);

/** The mistakes that can be found with no facts, in every class and define, used or not. */
export async function checkPolicy(
  policy: Policy,
  audience: Audience = "push",
): Promise<readonly Diagnostic[]> {
  const loaded = await loadPolicy(policy);
  if (!loaded.ok) return loaded.diagnostics;
  const { definitions } = loaded.value;
  const report = new Report();
  const proofreader = new Proofreader(loaded.value, new Declarable(definitions), report);
  for (const definition of definitions.own) proofreader.read(definition);
  if (audience === "author") tryForAuthor(loaded.value, report);
  else tryForPush(loaded.value, report);
  return report.diagnostics.toSorted(byPlace);
}

function tryForPush(policy: CompiledPolicy, report: Report): void {
  const budget = new Budget(WORK_ON_A_PUSH);
  for (const diagnostic of trials(policy, everyDefault, () => budget)) {
    if (diagnostic.code === "limit") return;
    if (diagnostic.code !== "fail") report.add(diagnostic);
  }
}

function tryForAuthor(policy: CompiledPolicy, report: Report): void {
  for (const diagnostic of trials(policy, everyDefault, () => new Budget())) {
    report.add(diagnostic);
    if (diagnostic.code === "limit") return;
  }
  if (
    !policy.definitions.own.some(({ node }) => node.form === "class" && !node.parameters.every(undefDefaults))
  )
    return;
  for (const diagnostic of trials(policy, undefDefaults, () => new Budget())) {
    const suggestion =
      diagnostic.suggestion ?? "This happens on nodes that leave class parameters at their defaults.";
    report.add({ ...diagnostic, severity: "warning", suggestion });
    if (diagnostic.code === "limit") return;
  }
}

function byPlace({ place: a }: Diagnostic, { place: b }: Diagnostic): number {
  if (a === undefined || b === undefined) return Number(b === undefined) - Number(a === undefined);
  return a.file === b.file ? a.line - b.line || a.column - b.column : a.file < b.file ? -1 : 1;
}
