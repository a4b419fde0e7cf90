import fc from "fast-check";
import { HELLO } from "./support.ts";

const FACTS = { hostname: "h", classes: ["linux"], os: { id: "debian" }, time: { hour: 4 } };

export const RESULT = {
  name: "step",
  state: "changed",
  exit: 0,
  output: "",
  durationMs: 1,
  changes: [{ field: "mode", from: "0644", to: "0600" }],
  diff: "",
};

export const OBSERVED = {
  type: "observed",
  key: "k",
  facts: FACTS,
  owed: ["x"],
  observations: [{ type: "file", mode: "0644" }],
};

export const VALID_MESSAGES = [
  { ...HELLO, facts: FACTS, run: "r" },
  OBSERVED,
  { type: "reported", key: "k", results: [{ ...RESULT, patch: { normal: { tags: ["t"] } } }] },
  { type: "faulted", key: "k", reason: "r" },
  { type: "output", run: "r", step: "s", text: "t" },
];

const AWKWARD = [
  null,
  -1,
  1e308,
  "",
  [],
  {},
  [null],
  { $secret: [{ name: "s" }] },
  { $blob: "0", size: 1 },
  JSON.parse('{"__proto__":{"x":1}}'),
  { toString: 1 },
];

/** The value with one part of it, at any depth, left out or replaced. */
export function mutations(value: unknown): fc.Arbitrary<unknown> {
  const replaced = fc.oneof(fc.constantFrom(undefined, ...AWKWARD), fc.jsonValue({ maxDepth: 2 }));
  if (typeof value !== "object" || value === null || Object.keys(value).length === 0) return replaced;
  const members = Object.entries(value).map(([key, member]) =>
    (typeof member === "object" ? fc.oneof(replaced, mutations(member), mutations(member)) : replaced).map(
      (mutated) => Object.assign(structuredClone(value), { [key]: mutated }),
    ),
  );
  return fc.oneof(...members);
}
