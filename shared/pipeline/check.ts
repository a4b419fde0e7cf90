import type { Diagnostic } from "../protocol/diagnostic.ts";
import type { Policy } from "../protocol/policy/policy.ts";
import { Declarable } from "./checker/declarable.ts";
import { Checker } from "./checker/checker.ts";
import { type ParameterTest, trials } from "./checker/trials.ts";
import { DiagnosticList } from "./diagnostics/list.ts";
import { LIMITS } from "./limits.ts";
import { type CompiledPolicy, loadPolicy } from "./resolver/policy/compiled-policy.ts";
import { Budget } from "./resolver/values/budget.ts";

/**
 * - `author`: all that can be found, however long it takes.
 * - `push`: a server must answer soon, so trials share a small budget. Limits, and the policy's own calls of
 *   `fail()`, are left to end the runs of the nodes that they concern.
 */
export type Audience = "author" | "push";

const PUSH_WORK_LIMIT = LIMITS.work / 25;

/** A node's `normal` can override any default, so only a mistake that needs none of them is certain. */
const everyDefault: ParameterTest = () => true;
const undefDefaults: ParameterTest = ({ defaultValue }) =>
  defaultValue === undefined || (defaultValue.kind === "literal" && defaultValue.value === null);

/** The mistakes that can be found with no facts, in every class and define, used or not. */
export async function checkPolicy(
  policy: Policy,
  audience: Audience = "push",
): Promise<readonly Diagnostic[]> {
  const loaded = await loadPolicy(policy);
  if (!loaded.ok) return loaded.diagnostics;
  const { definitions } = loaded.value;
  const diagnostics = new DiagnosticList();
  const checker = new Checker(loaded.value, new Declarable(definitions), diagnostics);
  for (const definition of definitions.own) checker.read(definition);
  if (audience === "author") tryForAuthor(loaded.value, diagnostics);
  else tryForPush(loaded.value, diagnostics);
  return diagnostics.all.toSorted(byPlace);
}

function tryForPush(policy: CompiledPolicy, diagnostics: DiagnosticList): void {
  const budget = new Budget(PUSH_WORK_LIMIT);
  for (const diagnostic of trials(policy, everyDefault, () => budget)) {
    if (diagnostic.code === "limit") return;
    if (diagnostic.code !== "fail") diagnostics.add(diagnostic);
  }
}

function tryForAuthor(policy: CompiledPolicy, diagnostics: DiagnosticList): void {
  for (const diagnostic of trials(policy, everyDefault, () => new Budget())) {
    diagnostics.add(diagnostic);
    if (diagnostic.code === "limit") return;
  }
  if (
    !policy.definitions.own.some(({ node }) => node.form === "class" && !node.parameters.every(undefDefaults))
  )
    return;
  for (const diagnostic of trials(policy, undefDefaults, () => new Budget())) {
    const suggestion =
      diagnostic.suggestion ?? "This happens on nodes that leave class parameters at their defaults.";
    diagnostics.add({ ...diagnostic, severity: "warning", suggestion });
    if (diagnostic.code === "limit") return;
  }
}

function byPlace({ place: a }: Diagnostic, { place: b }: Diagnostic): number {
  if (a === undefined || b === undefined) return Number(b === undefined) - Number(a === undefined);
  return a.file === b.file ? a.line - b.line || a.column - b.column : a.file < b.file ? -1 : 1;
}
