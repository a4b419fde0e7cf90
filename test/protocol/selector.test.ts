import fc from "fast-check";
import { expect, test } from "vitest";
import { matchesGlob } from "../../shared/protocol/glob.ts";
import { matchesSelector, parseSelector, SelectorError } from "../../shared/protocol/nodes/selector.ts";

const node = {
  name: "web-1",
  chef_environment: "prod",
  run_list: ["role[web]"],
  normal: { tags: ["edge", "eu"], rack: 7 },
};
const facts = { os: { id: "debian" }, classes: ["linux"] };

test.each([
  ["", true],
  ["name=web-*, env=prod, tag!=db, facts.os.id=debian", true],
  ["name=web-?,normal.rack=7,facts.classes=linux,run_list=role[web]", true],
  ["name=web", false],
  ["tag!=eu", false],
  ["facts.os=*", false],
  ["facts.missing!=x", true],
  ["facts.constructor.name=*", false],
])("'%s' selects the node: %s", (text, selected) => {
  expect(matchesSelector(parseSelector(text), node, facts)).toBe(selected);
});

test.each([
  ["web-1", "is not KEY=VALUE"],
  ["role=web", "'role' is no selector key"],
  ["name=", "has no value"],
  ["name==a", "with one '='"],
])("'%s' is refused", (text, message) => {
  expect(() => parseSelector(text)).toThrow(message);
});

test("any text gives a selector or a selector error", () => {
  const pieces = fc.constantFrom("name", "facts.", "=", "!", ",", "*", " ", "a", "\0", "__proto__", "\ud800");
  const attempt = (text: string) => {
    try {
      return typeof matchesSelector(parseSelector(text), node, facts) === "boolean";
    } catch (error) {
      return error instanceof SelectorError;
    }
  };
  fc.assert(fc.property(fc.string({ unit: pieces, maxLength: 12 }), attempt), { seed: 1, numRuns: 3000 });
});

test("globs agree with the regular expressions that they stand for", () => {
  const text = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), maxLength: 8 });
  const agree = (glob: string, subject: string) =>
    matchesGlob(glob, subject) ===
    new RegExp(`^${glob.replaceAll("?", ".").replaceAll("*", ".*")}$`).test(subject);
  fc.assert(fc.property(text("a", "b", "*", "?"), text("a", "b"), agree), { seed: 1, numRuns: 3000 });
});
