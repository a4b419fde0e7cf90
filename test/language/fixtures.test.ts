import { describe, expect, test } from "vitest";
import { CODES } from "../../shared/pipeline/diagnostics/codes.ts";
import { loadFixtures } from "./fixtures.ts";
import { INPUT_SECTIONS, Outputs } from "./outputs.ts";

const fixtures = loadFixtures();

describe.each([...new Set(fixtures.map(({ file }) => file))])("%s", (file) => {
  for (const fixture of fixtures.filter((each) => each.file === file)) {
    test(`${fixture.title}`, async () => {
      const outputs = new Outputs(fixture);
      const expected = [...fixture.sections].filter(
        ([name]) => !/^\S+\.\w+$/.test(name) && !INPUT_SECTIONS.includes(name),
      );
      expect(expected).not.toEqual([]);
      for (const [name, text] of expected) expect(await outputs.text(name), name).toBe(text);
    });
  }
});

test("every diagnostic code has a fixture", () => {
  const text = fixtures.flatMap(({ sections }) => [...sections.values()]).join("");
  // A file that is not text cannot stand in a fixture, nor can a lock, a ledger or a test. They have tests of their own.
  expect(CODES.filter((code) => !new RegExp(`(error|warning) ${code}\\b`).test(text))).toEqual([
    "encoding",
    "invalid-lock",
    "lost-ledger",
    "invalid-test",
    "failed-test",
  ]);
});
