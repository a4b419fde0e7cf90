import fc from "fast-check";
import { expect, test } from "vitest";
import { checkPolicy } from "../../shared/pipeline/check.ts";
import { DiagnosticList } from "../../shared/pipeline/diagnostics/list.ts";
import { SourceFile } from "../../shared/pipeline/diagnostics/span.ts";
import { formatManifest } from "../../shared/pipeline/format.ts";
import { inspectSyntax } from "../../shared/pipeline/inspect.ts";
import { parseManifest } from "../../shared/pipeline/parser/parse.ts";
import type { Occurrence } from "../../shared/pipeline/resolver/binder/occurrences.ts";
import { FUNCTIONS } from "../../shared/pipeline/resolver/functions/table.ts";
import type { Diagnostic } from "../../shared/protocol/diagnostic.ts";
import { standardLibrary } from "../../shared/stdlib/library.ts";
import { loadFixtures } from "./fixtures.ts";
import { diagnosticsOf, filesOf, occurrencesOf, policyOf, valueOf } from "./support.ts";

const SEED = 20_260_102;
const TOKEN =
  /"(?:\$\{(?:[^{}"]|"[^"]*")*\}|[^"\\]|\\.)*"|'[^']*'|\/\*[^]*?\*\/|(?:\/\/|#).*\n|\$?\w+(?:(?:::|-(?=[a-z])|\.(?=\d))\w+)*|=>|[=!<>]=|&&|\|\||\?\?|\S/g;

const manifests = [
  ...loadFixtures().flatMap(({ sections }) => sections.get("site.ms") ?? []),
  ...[...standardLibrary().values()].map((bytes) => Buffer.from(bytes).toString()),
];
const wellFormed = manifests.filter((text) => formatManifest("site.ms", Buffer.from(text)).ok);
const tokensOf = (text: string): string[] => text.match(TOKEN) ?? [];
const vocabulary = [
  ...new Set(manifests.flatMap(tokensOf)),
  ...Array.from(`{}[]()'"$\\:,`),
  "${",
  "/*",
  "\n",
];

function expectPlaced(diagnostics: readonly Diagnostic[]) {
  for (const { place } of diagnostics) {
    if (place === undefined) continue;
    expect(place.file).not.toContain("<library>");
    expect(place.column - (place.skipped ?? 0)).toBeLessThanOrEqual(place.source.length + 1);
  }
}

test("any bytes give a diagnostic or a result", () =>
  fc.assert(
    fc.asyncProperty(
      fc.oneof(fc.uint8Array({ maxLength: 60 }), fc.string({ unit: "binary" })),
      async (content) => {
        expectPlaced(await checkPolicy(policyOf({ "site.ms": content })));
      },
    ),
    { seed: SEED, numRuns: 500 },
  ));

test("a damaged manifest gives a diagnostic or a result, in every stage", () => {
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom("", ...vocabulary)), {
    minLength: 1,
    maxLength: 3,
  });
  const property = fc.asyncProperty(fc.constantFrom(...manifests), edits, async (text, changes) => {
    const tokens = tokensOf(text);
    for (const [at, removed, inserted] of changes) tokens.splice(at % (tokens.length + 1), removed, inserted);
    const policy = policyOf(tokens.join(" "));
    expectPlaced(await diagnosticsOf(policy));
    for (const { use } of occurrencesOf(policy)) expect(use.end).toBeGreaterThan(use.start);
    expectPlaced(await checkPolicy(policy));
  });
  return fc.assert(property, { seed: SEED, numRuns: 1000 });
});

test("a manifest that is cut off anywhere keeps the names of the statements before the cut", () => {
  // A constant whose definition is cut off is an unresolved variable.
  const describeUse = ({ kind, use }: Occurrence) =>
    `${kind === "constant" ? "variable" : kind} ${use.start}`;
  const usesIn = (text: string) => occurrencesOf(policyOf(text)).map(describeUse);
  const property = fc.property(fc.constantFrom(...wellFormed), fc.nat(), (text, at) => {
    const cut = at % (text.length + 1);
    const { definitions } = parseManifest(new SourceFile("site.ms", text), new DiagnosticList());
    const whole = definitions.flatMap(({ body }) => body.statements).filter(({ end }) => end < cut);
    // Arguments and the names in references are listed only if their type is defined, and that may be cut off.
    const expected = occurrencesOf(policyOf(text))
      .filter(({ kind }) => kind !== "parameter" && kind !== "declaration")
      .filter(({ use }) => whole.some(({ start, end }) => use.start >= start && use.end <= end));
    expect(usesIn(text.slice(0, cut))).toEqual(expect.arrayContaining(expected.map(describeUse)));
  });
  fc.assert(property, { seed: SEED, numRuns: 300 });
});

const { expression } = fc.letrec<{ expression: string; compound: string }>((tie) => {
  const inner = tie("expression");
  const atoms = [
    "''",
    "'a'",
    "'/a/b'",
    "'exec'",
    "0",
    "-1",
    "3",
    "0.5",
    "true",
    "undef",
    "$facts",
    "secret('s')",
    "exec['a']",
    "[]",
    "{}",
    "source('site.ms')",
  ];
  const operators = ["+", "-", "*", "/", "%", "<", "==", "in", "&&", "||", "??"];
  return {
    expression: fc.oneof({ maxDepth: 2 }, fc.constantFrom(...atoms), tie("compound"), tie("compound")),
    compound: fc.oneof(
      fc.tuple(inner, fc.constantFrom(...operators), inner).map((parts) => `(${parts.join(" ")})`),
      fc
        .tuple(inner, inner, fc.nat(5))
        .map(
          ([a, b, form]) =>
            [
              `[${a}, ${b}]`,
              `{ 'k' => ${a} }`,
              `(${a})[${b}]`,
              `"x\${${a}}"`,
              `[for $x in ${a}: ${b}]`,
              `(${a} ? ${b} : 1)`,
            ][form],
        ),
      {
        weight: 3,
        arbitrary: fc
          .constantFrom(...FUNCTIONS)
          .chain(([name, { parameters }]) =>
            fc
              .array(inner, { minLength: parameters.length, maxLength: parameters.length })
              .map((given) => `${name}(${given.join(", ")})`),
          ),
      },
    ),
  };
});

test("any value in any function, operator or argument gives a diagnostic or a result", () => {
  const keys = [
    "command",
    "stdin",
    "env",
    "timeout",
    "returns",
    "unless",
    "creates",
    "batch",
    "depends",
    "refresh_only",
  ];
  const property = fc.asyncProperty(fc.constantFrom(...keys), expression, async (key, value) => {
    const diagnostics = await diagnosticsOf(policyOf(`node default { exec { 'b': ${key} => ${value} } }`));
    expect(diagnostics.map(({ code }) => code)).not.toContain("syntax");
    expectPlaced(diagnostics);
  });
  return fc.assert(property, { seed: SEED, numRuns: 1500 });
});

test("formatting keeps the meaning and every comment, and a second time changes nothing", () => {
  const fillers = fc.infiniteStream(
    fc.constantFrom(
      " ",
      " ",
      " ",
      " ",
      " ",
      " ",
      "\n",
      "\n\n",
      "\t",
      " # note\n",
      "\n// note\n",
      " /* note */ ",
    ),
  );
  const format = (text: string) => valueOf(formatManifest("site.ms", Buffer.from(text)));
  const syntax = (text: string) =>
    tokensOf(valueOf(inspectSyntax(filesOf({ "site.ms": text })))[0].text).filter((token) => token !== ",");
  const comments = (text: string) => tokensOf(`${text}\n`).filter((token) => /^(?:#|\/[/*])/.test(token));
  const property = fc.property(
    fc.constantFrom(...wellFormed.filter((text) => !text.includes("${{"))),
    fillers,
    (text, filler) => {
      const scattered = tokensOf(text)
        .map((token) => token + filler.next().value)
        .join("");
      fc.pre(formatManifest("site.ms", Buffer.from(scattered)).ok);
      const formatted = format(scattered);
      expect(syntax(formatted)).toEqual(syntax(scattered));
      expect(comments(formatted)).toEqual(comments(scattered));
      expect(format(formatted)).toBe(formatted);
    },
  );
  fc.assert(property, { seed: SEED, numRuns: 200 });
});
