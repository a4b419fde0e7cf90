import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/cli.ts";
import { sources } from "./sources.ts";

/** Each word that another has replaced, and the one to use. */
const RETIRED: [RegExp, string][] = [
  [/\b(is|are|be|was|stays?|still|an|the|no) owed\b|\bowes\b/i, "pending"],
  [/\b(its|their|next|last) turn\b/i, "scheduled time, or when it is reached"],
  [/\bpassed over\b/i, "skipped, or ignored"],
  [/\bin line\b/i, "queued"],
  [/doorbell/i, "notifier"],
  [/\bsweeps?\b/i, "due work"],
  [/\bMistake|Proofreader|Realizer/, "diagnostic, checker, evaluator"],
  [/\b(chores?|turnstile|forsaken|ailing|untidy)\b/i, "what it is"],
];

const pages = ["README.md", ...readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`)]
  .filter((path) => path.endsWith(".md"))
  .map((path) => ({ path, text: readFileSync(join(ROOT, path), "utf8") }));

/** A released format fixes the spelling of these. */
const STORED_NAMES = /"(doorbell|ailing|untidy-nodes)"/g;

test("the code and the manual use no retired word", () => {
  const uses = [...sources, ...pages].flatMap(({ path, text }) =>
    text.split("\n").flatMap((line, index) =>
      RETIRED.flatMap(([pattern, word]) => {
        const found = pattern.exec(line.replace(STORED_NAMES, ""));
        return found ? [`${path}:${index + 1}: '${found[0]}' should be ${word}`] : [];
      }),
    ),
  );
  expect(uses).toEqual([]);
});

test("no two exported types share a name", () => {
  const homes = new Map<string, string[]>();
  for (const { path, text } of sources) {
    for (const [, name] of text.matchAll(/^export (?:abstract )?(?:type|interface|class) (\w+)/gm))
      homes.set(name!, [...(homes.get(name!) ?? []), path]);
  }
  expect(homes.get("Run")).toEqual(["shared/protocol/run.ts"]);
  expect([...homes].filter(([, paths]) => paths.length > 1)).toEqual([]);
});
