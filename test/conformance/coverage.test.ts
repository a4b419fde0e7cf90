import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { DiagnosticList } from "../../shared/pipeline/diagnostics/list.ts";
import { SourceFile } from "../../shared/pipeline/diagnostics/span.ts";
import { parseManifest } from "../../shared/pipeline/parser/parse.ts";
import { TYPES } from "../../shared/stdlib/types/index.ts";
import { ROOT } from "../support/cli.ts";
import type { Row, Variant } from "./row.ts";
import { loadRows } from "./rows.ts";

const allRows = await loadRows();

/** A define with `::` in its name is a part of another, and a define's first parameter is its name. */
const publicTypes = TYPES.flatMap(({ manifests = {} }) => Object.entries(manifests))
  .flatMap(
    ([path, text]) => parseManifest(new SourceFile(path, text, true), new DiagnosticList()).definitions,
  )
  .map(({ names, parameters }) => ({
    type: names[0].text,
    parameters: parameters.slice(1).map(({ name }) => name.text),
  }))
  .filter(({ type }) => !type.includes("::"));

/** Whether the variant gives the argument another value, and expects the machine to show it. */
function tries(row: Row, variant: Variant, argument: string) {
  const isChanged = argument in variant.arguments && variant.arguments[argument] !== row.arguments[argument];
  return isChanged && Object.entries(variant.state).some(([name, output]) => output !== row.state[name]);
}

/** Whether the test that the row names for the argument passes it to this type. */
function isTestedAsNamed(row: Row, argument: string) {
  const named = row.withoutEffect?.[argument];
  if (named === undefined) return false;
  if (!named.startsWith("test/")) return row.arguments[argument] !== undefined;
  const text = readFileSync(ROOT + named.split(":")[0], "utf8");
  return new RegExp(`\\b${row.type}( \\{|")`).test(text) && new RegExp(`\\b${argument} =>`).test(text);
}

function covers(row: Row, argument: string) {
  const variants = [row.changes[argument] ?? [], row.removal].flat();
  return variants.some((variant) => tries(row, variant, argument)) || isTestedAsNamed(row, argument);
}

test("the rows are of the public standard types, and each of those has one", () => {
  expect(new Set(allRows.map(({ type }) => type))).toEqual(new Set(publicTypes.map(({ type }) => type)));
});

describe.each(publicTypes)("the rows of $type", ({ type, parameters }) => {
  const rows = allRows.filter((row) => row.type === type);

  test("cover each parameter", () => {
    expect(parameters.filter((parameter) => !rows.some((row) => covers(row, parameter)))).toEqual([]);
  });

  test("claim no parameter that the type lacks, or that they do not cover", () => {
    const unfounded = rows.flatMap((row) =>
      Object.keys({ ...row.changes, ...row.withoutEffect }).filter(
        (argument) => !parameters.includes(argument) || !covers(row, argument),
      ),
    );
    expect(unfounded).toEqual([]);
  });
});
