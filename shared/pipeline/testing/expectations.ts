import type { Span } from "../diagnostics/span.ts";
import { quoted } from "../diagnostics/wording.ts";
import type { DataEntry } from "../resolver/data/entry.ts";
import type { Value } from "../resolver/values/value.ts";
import { entriesOf, fieldsOf, invalidTest, membersOf, textIn } from "./fields.ts";

/** Such as `file['/etc/motd']`. */
export interface TestReference {
  readonly type: string;
  readonly name: string;
}

/** One thing that a test expects, at the place where it says so. */
export type TestExpectation = { readonly span: Span } & (
  | { readonly of: "declared" | "not-declared"; readonly subject: TestReference }
  | { readonly of: "argument"; readonly subject: TestReference; readonly key: string; readonly value: Value }
  | { readonly of: "value"; readonly expression: string; readonly value: Value }
  | { readonly of: "order" | "refresh"; readonly subject: TestReference; readonly later: TestReference }
  | { readonly of: "file"; readonly path: string; readonly is: ContentTest; readonly text: string }
  | { readonly of: "error" | "warning"; readonly code: string | undefined; readonly text: string }
  /** Of all declarations, unless some are named. */
  | { readonly of: "snapshot"; readonly subjects: readonly TestReference[] | undefined }
);

const CONTENT_TESTS = ["equals", "contains", "lacks", "matches"] as const;
export type ContentTest = (typeof CONTENT_TESTS)[number];

type Reader = (entry: DataEntry) => TestExpectation[];

/** By the key of a test. */
export const EXPECTATION_READERS = {
  declared: (entry) => membersOf(entry).flatMap(readDeclared),
  not_declared: (entry) =>
    membersOf(entry).map((each) => ({ of: "not-declared", subject: referenceIn(each), span: each.span })),
  values: (entry) =>
    [...entriesOf(entry, "values")].map(([expression, { value, span }]) => ({
      of: "value",
      expression,
      value,
      span,
    })),
  order: (entry) => membersOf(entry).flatMap(readChain),
  files: (entry) => [...entriesOf(entry, "files")].flatMap(([path, each]) => readFile(path, each)),
  error: (entry) => membersOf(entry).map((each) => ({ of: "error", ...readDiagnostic(each, "error") })),
  warning: (entry) => membersOf(entry).map((each) => ({ of: "warning", ...readDiagnostic(each, "warning") })),
  snapshot: readSnapshot,
} satisfies Record<string, Reader>;

const REFERENCE = /^([\w:]+)\[\s*(?:'([^']*)'|"([^"]*)"|([^'"\]]+))\s*\]$/;
const ARROW = /(?<=\])\s*([-~]>)\s*(?=[\w:]+\[)/;

function parseReference(text: string, entry: DataEntry): TestReference {
  const [, type, ...spellings] = REFERENCE.exec(text.trim()) ?? [];
  const name = spellings.find((spelling) => spelling !== undefined);
  if (type !== undefined && name !== undefined) return { type, name };
  throw invalidTest(`${quoted(text)} is no reference.`, entry, "Write one such as package['nginx'].");
}

function referenceIn(entry: DataEntry): TestReference {
  return parseReference(textIn(entry, "A reference"), entry);
}

/** A reference alone, or a map from references to their arguments. */
function readDeclared(entry: DataEntry): TestExpectation[] {
  if (entry.entries === undefined) return [{ of: "declared", subject: referenceIn(entry), span: entry.span }];
  return [...entry.entries].flatMap(([text, member]): TestExpectation[] => {
    const subject = parseReference(text, member);
    const passed = member.value === null ? [] : [...entriesOf(member, `The arguments of ${text}`)];
    if (passed.length === 0) return [{ of: "declared", subject, span: member.span }];
    return passed.map(([key, { value, span }]) => ({ of: "argument", subject, key, value, span }));
  });
}

function readChain(entry: DataEntry): TestExpectation[] {
  const [first = "", ...rest] = textIn(entry, "A member of order").split(ARROW);
  if (rest.length === 0)
    throw invalidTest(
      "This names no order.",
      entry,
      "Join references with -> for an order, or ~> for a refresh.",
    );
  const links: TestExpectation[] = [];
  let subject = parseReference(first, entry);
  for (let at = 0; at < rest.length; at += 2) {
    const later = parseReference(rest[at + 1] ?? "", entry);
    links.push({ of: rest[at] === "~>" ? "refresh" : "order", subject, later, span: entry.span });
    subject = later;
  }
  return links;
}

function readFile(path: string, entry: DataEntry): TestExpectation[] {
  const tests = entry.entries ? fieldsOf(entry, "A file", CONTENT_TESTS) : { equals: entry };
  return CONTENT_TESTS.flatMap((is) =>
    (tests[is] ? membersOf(tests[is]) : []).map((each): TestExpectation => {
      const text = is === "equals" && each.value === "" ? "" : textIn(each, "A file's content");
      return { of: "file", path, is, text, span: each.span };
    }),
  );
}

function readDiagnostic(
  entry: DataEntry,
  what: string,
): { code: string | undefined; text: string; span: Span } {
  const { code, message } = entry.entries
    ? fieldsOf(entry, what, ["code", "message"])
    : { code: undefined, message: entry };
  return { code: code && textIn(code, "code"), text: message ? textIn(message, what) : "", span: entry.span };
}

function readSnapshot(entry: DataEntry): TestExpectation[] {
  if (entry.value === false) return [];
  const subjects = entry.value === true ? undefined : membersOf(entry).map(referenceIn);
  return [{ of: "snapshot", subjects, span: entry.span }];
}
