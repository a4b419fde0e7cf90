import { expect, test } from "vitest";
import { FUNCTIONS } from "../../shared/pipeline/resolver/functions/table.ts";
import { Manual } from "../../shared/reference/manual.ts";
import { ANY_KEY, entryAt } from "../../shared/reference/node-variables.ts";
import { mosa } from "../support/cli.ts";
import { scratch } from "../support/files.ts";

const manual = new Manual();

test("the manual explains every argument of every type", () => {
  expect([...manual.types.keys()]).toEqual(expect.arrayContaining(["exec", "file", "sysctl"]));
  const unexplained = [...manual.types].flatMap(([type, entry]) =>
    [...entry.definition.parameters.keys()].flatMap((key) =>
      entry.arguments.get(key) ? [] : `${type} ${key}`,
    ),
  );
  expect(unexplained).toEqual([]);
  expect([...manual.commonArguments].filter(([, text]) => text !== "").map(([name]) => name)).toEqual([
    "depends",
    "before",
    "after",
    "notify",
    "subscribe",
    "keep",
  ]);
});

test("it has every function, and no other", () => {
  expect([...manual.functions.keys()].sort()).toEqual([...FUNCTIONS.keys()].sort());
});

test("its facts are those that a machine reports, and the manual names each", async () => {
  const detected = JSON.parse((await mosa(["facts", "--json", "--facts-dir", scratch()])).stdout);
  const pathsIn = (value, path): string[][] =>
    typeof value === "object" && !Array.isArray(value)
      ? Object.entries(value).flatMap(([key, inner]) => pathsIn(inner, [...path, key]))
      : [path];
  expect(pathsIn(detected, ["facts"]).filter((path) => !entryAt(manual.nodeVariables, path))).toEqual([]);

  const unnamed = ({ keys }): string[] =>
    [...keys].flatMap(([key, entry]) => [
      ...(key === ANY_KEY || entry.text.includes(`\`${key}\``) ? [] : [key]),
      ...unnamed(entry),
    ]);
  expect([...manual.nodeVariables.values()].flatMap(unnamed)).toEqual([]);
});
