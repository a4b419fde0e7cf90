import fc from "fast-check";
import { expect, test } from "vitest";
import { FloodControl } from "../../services/controller/agents/flood-control.ts";
import { parseAgentMessage, ProtocolError } from "../../services/controller/agents/messages.ts";
import { HOUR, SECOND } from "../../shared/protocol/duration.ts";
import { LIMITS, MIB } from "../../shared/protocol/limits.ts";
import { mutations, VALID_MESSAGES } from "./mutations.ts";
import { HELLO } from "./support.ts";

const SEEDED = { seed: 7, numRuns: 1500 };

function outcomeOf(text: string) {
  try {
    return parseAgentMessage(text).type;
  } catch (error) {
    if (error instanceof ProtocolError) return "refused";
    throw error;
  }
}

test("whatever an agent sends gives a message or a refusal", () => {
  const seen = new Set<string>();
  const spliced = fc
    .tuple(
      fc.constantFrom(...VALID_MESSAGES),
      fc.nat(200),
      fc.nat(5),
      fc.string({ unit: fc.constantFrom(...'"\\{}[],:0e-\0é'.split("")) }),
    )
    .map(
      ([message, at, cut, insert]) =>
        JSON.stringify(message).slice(0, at) + insert + JSON.stringify(message).slice(at + cut),
    );
  const mutated = fc
    .constantFrom(...VALID_MESSAGES)
    .chain(mutations)
    .map((message) => JSON.stringify(message));
  const texts = fc.oneof(mutated, spliced, fc.json(), fc.string({ unit: "binary" }));
  fc.assert(
    fc.property(texts, (text) => void seen.add(outcomeOf(text))),
    SEEDED,
  );
  expect(seen).toEqual(new Set(["refused", ...VALID_MESSAGES.map(({ type }) => type)]));
});

test("any facts that are JSON arrive as they were sent, whatever brackets and quotes their text holds", () => {
  const brackets = fc.string({ unit: fc.constantFrom('"', "\\", "[".repeat(70), "{"), maxLength: 6 });
  fc.assert(
    fc.property(fc.dictionary(fc.string(), fc.oneof(fc.jsonValue({ maxDepth: 4 }), brackets)), (facts) => {
      const text = JSON.stringify({ ...HELLO, facts });
      expect(JSON.stringify(parseAgentMessage(text))).toBe(text);
    }),
    { ...SEEDED, numRuns: 200 },
  );
});

test("each limit on a message is named", () => {
  const hello = (fields: object) => () => parseAgentMessage(JSON.stringify({ ...HELLO, ...fields }));
  expect(() => parseAgentMessage("[".repeat(1e6))).toThrow("limit of 64 levels");
  expect(() => parseAgentMessage(`[${"{},".repeat(1e6)}{}]`)).toThrow("limit of 1,000,000 values");
  expect(hello({ facts: { big: "x".repeat(LIMITS.factsBytes) } })).toThrow("limit of 4 MiB");
  expect(hello({ owed: ["x".repeat(LIMITS.factsBytes)] })).toThrow("limit of 4 MiB");
});

test("each budget is one node's own, and fills again with time", () => {
  let now = 0;
  const control = new FloodControl(() => now);
  expect(Array.from({ length: 100 }, () => control.admits("storm")).filter(Boolean)).toHaveLength(60);
  expect(control.received("chatty", 12_000, 0)).toBe(SECOND);
  expect(control.received("bulky", 0, 256 * MIB)).toBe(120 * SECOND);
  expect([control.mayStore("hoarder", 20 * MIB), control.mayStore("hoarder", 20 * MIB)]).toEqual([
    true,
    false,
  ]);
  expect([control.mayRelay("hoarder", 10 * MIB), control.mayRelay("hoarder", 10 * MIB)]).toEqual([
    true,
    false,
  ]);

  const admitted = () => ["storm", "chatty", "bulky", "quiet"].filter((node) => control.admits(node));
  expect(admitted()).toEqual(["quiet"]);
  now += HOUR;
  expect(admitted()).toHaveLength(4);
  expect(control.mayStore("hoarder", LIMITS.storedBytesPerNodeHour)).toBe(true);
});
