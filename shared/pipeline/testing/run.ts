import type { Diagnostic } from "../../protocol/diagnostic.ts";
import { DiagnosticError, diagnosticOf } from "../diagnostics/error.ts";
import type { Span } from "../diagnostics/span.ts";
import { quoted } from "../diagnostics/wording.ts";
import { printEntries } from "../explain/entries.ts";
import type { TestEvaluator } from "./evaluator.ts";
import type { TestExpectation } from "./expectations.ts";
import {
  failure,
  isExpected,
  judgeArgument,
  judgeFile,
  judgeOrder,
  judgeValue,
  requireDeclared,
  shownReference,
  type TestFailure,
} from "./judge.ts";
import type { PolicyTest } from "./test-file.ts";
import type { TestedCatalog } from "./tested-catalog.ts";

export interface TestVerdict {
  readonly failures: readonly TestFailure[];
  /** The policy's warnings that the test does not expect. */
  readonly warnings: readonly Diagnostic[];
  /** What its snapshot is to hold. Comparing that is up to the caller. */
  readonly snapshot?: { readonly text: string; readonly span: Span };
}

export async function runTest(test: PolicyTest, evaluator: TestEvaluator): Promise<TestVerdict> {
  const outcome = await evaluator.catalog(test.given);
  const expected = test.expectations.flatMap((each) =>
    each.of === "error" || each.of === "warning" ? each : [],
  );
  const unexpected = outcome.diagnostics.filter((found) => !expected.some((each) => isExpected(each, found)));
  const warnings = unexpected.filter(({ severity }) => severity === "warning");
  const missing = expected.filter((each) => !outcome.diagnostics.some((found) => isExpected(each, found)));
  const failures: TestFailure[] = missing.map(({ of, code, text, span }) =>
    failure(`There is no ${of}${code ? ` ${code}` : ""}${text && ` that says ${quoted(text)}`}.`, span),
  );
  failures.push(...unexpected.filter(({ severity }) => severity === "error"));
  if (!outcome.ok) return { failures, warnings };

  let snapshot: TestVerdict["snapshot"];
  for (const expectation of test.expectations) {
    try {
      if (expectation.of === "snapshot") snapshot = snapshotOf(outcome.value, expectation);
      else failures.push(...(await judge(expectation, outcome.value, test, evaluator)));
    } catch (error) {
      if (!(error instanceof DiagnosticError)) throw error;
      const found = diagnosticOf(error);
      if (!failures.some(({ message }) => message === found.message)) failures.push(found);
    }
  }
  return { failures, warnings, snapshot };
}

async function judge(
  expectation: TestExpectation,
  catalog: TestedCatalog,
  { given }: PolicyTest,
  evaluator: TestEvaluator,
): Promise<readonly TestFailure[]> {
  const { span } = expectation;
  switch (expectation.of) {
    case "declared":
      requireDeclared(catalog, expectation.subject, span);
      return [];
    case "not-declared": {
      const { subject } = expectation;
      if (catalog.find(subject)) return [failure(`${shownReference(subject)} is declared.`, span)];
      // A misspelt type would never be declared, and so the test could never fail.
      return evaluator.knows(subject, span)
        ? []
        : [failure(`Nothing defines ${shownReference(subject)}.`, span)];
    }
    case "argument":
      return [judgeArgument(catalog, expectation) ?? []].flat();
    case "value": {
      const { expression, value } = expectation;
      const actual = await evaluator.value(expression, span, given);
      return actual.ok
        ? [judgeValue(expression, actual.value, value, span) ?? []].flat()
        : actual.diagnostics;
    }
    case "order":
    case "refresh":
      return [judgeOrder(catalog, expectation) ?? []].flat();
    case "file":
      return [judgeFile(catalog, expectation) ?? []].flat();
    case "error":
    case "warning":
    case "snapshot":
      return [];
  }
}

/** Sorted, so that moving a declaration changes nothing. */
function snapshotOf(
  catalog: TestedCatalog,
  { subjects, span }: TestExpectation & { readonly of: "snapshot" },
): TestVerdict["snapshot"] {
  const within = subjects?.map((subject) => requireDeclared(catalog, subject, span));
  const texts = catalog.entries(within).map((entry) => printEntries([entry]));
  return { text: `${texts.toSorted().join("\n\n")}\n`, span };
}
