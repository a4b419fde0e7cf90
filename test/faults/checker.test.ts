import { expect, test } from "vitest";
import { type History, type LedgerEntry, violationsIn } from "./checker.ts";

const ledger = (text: string) =>
  text.split(", ").map((entry) => {
    const [event, run, step] = entry.split(" ");
    return { event, node: run![0], run, step } as LedgerEntry;
  });
const run = (id: string, state = "changed", rollout: string | null = null) =>
  ({ id, node: id[0], state, rollout }) as History["runs"][number];

const sound: History = {
  ledger: ledger(
    "start a1 left, end a1 left, start a1 configure, end a1 configure, start a1 restart, end a1 restart",
  ),
  acceptedRuns: ["a1"],
  seenEnded: new Map([["a1", "changed"]]),
  acknowledgedTags: [{ node: "a", tag: "t" }],
  waveSize: 1,
  runs: [run("a1"), run("a2"), run("b1")],
  endings: 3,
  tags: new Map([["a", ["t"]]]),
  finalVersion: "2",
  versions: new Map([["a", { configured: "2", loaded: "2" }]]),
};

test("a sound history passes", () => expect(violationsIn(sound)).toEqual([]));

test.each<[string, Partial<History>]>([
  ["run a9 is lost", { acceptedRuns: ["a9"] }],
  ["run a2 is still applying", { runs: [run("a1"), run("a2", "applying"), run("b1")] }],
  ["ended as failed, then as changed", { seenEnded: new Map([["a1", "failed"]]) }],
  ["3 runs ended 4 times", { endings: 4 }],
  ["started twice", { ledger: ledger("start a1 left, start a1 left") }],
  ["after a later stage began", { ledger: ledger("start a1 left, start a1 restart, end a1 left") }],
  ["overlapped", { ledger: ledger("start a1 left, start a2 left, end a1 left") }],
  [
    "had 2 nodes in flight",
    {
      ledger: ledger("start a1 left, start b1 left, end a1 left"),
      runs: [run("a1", "changed", "r"), run("a2"), run("b1", "changed", "r")],
    },
  ],
  ["lost the tag", { tags: new Map() }],
  ["without the restart that was owed", { ledger: ledger("start a1 configure, end a1 configure") }],
  ["has version 2 and runs 1", { versions: new Map([["a", { configured: "2", loaded: "1" }]]) }],
])("the checker finds: %s", (violation, change) => {
  expect(violationsIn({ ...sound, ...change })).toEqual([expect.stringContaining(violation)]);
});
