import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { advance, awaitedBy, newRun, type RunEvent } from "../../services/controller/runs/machine.ts";
import { type Evaluation, isFinal, type Run, type Task } from "../../shared/protocol/run.ts";
import type { StepState } from "../../shared/protocol/step-result.ts";

const probes = { part: "probes", secrets: [] };
const snapshot = { takenAt: 0, facts: "f", moment: "m", probes: "p", observations: "o" };
const started: RunEvent = { kind: "started", pins: { environment: "e", configuration: "c", revision: "r" } };
const observed: RunEvent = { kind: "observed", snapshot, facts: {} };
const cancelled: RunEvent = { kind: "cancelled", reason: "asked" };
const agentAbsent: RunEvent = { kind: "agent-absent" };
const overdue = "overdue";
const needsProbes: Evaluation = { kind: "needs-probes", probes };
const planned = (stages: number): Evaluation => ({
  kind: "planned",
  plan: "plan",
  stages,
  steps: stages,
  probes,
  parameters: "p",
  blobs: [],
});
const reported = (state: StepState): RunEvent => ({
  kind: "reported",
  results: [{ name: "step", state, exit: 0, output: "", durationMs: 1 }],
});

type Happening = RunEvent | Evaluation | typeof overdue;

function happen(run: Run, happening: Happening): Run {
  if (happening === overdue) return advance(run, { kind: "tick" }, 1000);
  if (happening.kind !== "planned" && happening.kind !== "needs-probes" && happening.kind !== "rejected") {
    return advance(run, happening, 1);
  }
  return awaitedBy(run) === "worker"
    ? advance({ ...run, evaluation: happening }, { kind: "evaluated" }, 1)
    : run;
}

const converge: Task = { kind: "converge", allowReboot: false };
const queued = (task: Task = converge) =>
  newRun({ id: "r", node: "n", task, by: "t", timeoutMs: 100 }, "e", 0);
const toStage = [started, observed, planned(2)];

test.each<[string, Happening[], string]>([
  ["nothing to do", [started, observed, planned(0)], "unchanged"],
  ["a second round", [started, observed, needsProbes, observed, planned(0)], "unchanged"],
  ["endless rounds", [started, ...Array.from({ length: 4 }, () => [observed, needsProbes]).flat()], "failed"],
  ["only rechecks that pass", [...toStage, reported("unchanged"), reported("unchanged")], "unchanged"],
  ["changes, not yet looked at", [...toStage, reported("changed"), reported("unchanged")], "applying"],
  ["changes", [...toStage, reported("changed"), reported("unchanged"), observed], "changed"],
  ["changes, then no agent", [...toStage, reported("changed"), reported("changed"), agentAbsent], "changed"],
  ["a failure", [...toStage, reported("failed"), reported("skipped"), observed], "failed"],
  ["no agent before any stage", [started, agentAbsent], "unreachable"],
  ["no agent during a stage", [...toStage, agentAbsent], "applying"],
  ["overdue before any stage", [started, observed, overdue], "failed"],
  ["overdue during a stage", [...toStage, overdue], "interrupted"],
  ["cancelled while queued", [cancelled], "cancelled"],
  ["cancelled during a stage, not yet reported", [...toStage, cancelled], "applying"],
  ["cancelled during a stage", [...toStage, cancelled, reported("interrupted")], "cancelled"],
  ["cancelled during a stage, with no agent", [...toStage, cancelled, agentAbsent], "interrupted"],
])("%s", (_, happenings, state) => {
  expect(happenings.reduce(happen, queued()).state).toBe(state);
});

describe("after the last stage", () => {
  const verifiable = { ...planned(1), isVerifiable: true } as Evaluation;
  const applied = [started, observed, verifiable, reported("changed")].reduce(happen, queued());

  test("the run waits for a worker to verify the node", () => {
    const waiting = happen(applied, observed);
    expect([waiting.state, awaitedBy(waiting)]).toEqual(["applying", "worker"]);
    const ended = happen({ ...waiting, verification: { kind: "passed" } }, { kind: "evaluated" });
    expect(ended).toMatchObject({
      state: "changed",
      verification: { kind: "passed" },
      finalSnapshot: undefined,
    });
  });

  test.each<[string, Happening[]]>([
    ["the agent is gone", [agentAbsent]],
    ["no worker answers in time", [observed, overdue]],
  ])("if %s, the run says that it was not verified", (_, happenings) => {
    expect(happenings.reduce(happen, applied)).toMatchObject({
      state: "changed",
      verification: { kind: "missed" },
    });
  });
});

test.each<[string, Happening, string, string | undefined]>([
  ["its diffs", { kind: "diffed", diffs: "d" }, "changed", "d"],
  ["no agent", agentAbsent, "changed", undefined],
  ["a cancellation", cancelled, "cancelled", undefined],
])("a dry run that waits for diffs ends on %s", (_, happening, state, diffs) => {
  const toDiffs = [started, observed, { ...planned(1), needsDiffs: true } as Evaluation];
  const waiting = toDiffs.reduce(happen, queued({ kind: "dry-run" }));
  const ended = happen(waiting, happening);
  expect([awaitedBy(waiting), ended.state, ended.snapshot?.diffs]).toEqual(["diffs", state, diffs]);
});

test("a repeated command stops at its first failure", () => {
  const task: Task = {
    kind: "command",
    name: "health",
    command: "x",
    env: {},
    timeoutMs: 1,
    times: 5,
    pauseMs: 1,
  };
  const run = [started, reported("changed"), reported("failed")].reduce(happen, queued(task));
  expect([run.state, run.stage]).toEqual(["failed", 2]);
});

test("in any order of events an ended run stays as it is, stages only go forward, and a deadline ends it", () => {
  const happenings = fc.constantFrom<Happening[]>(
    ...toStage,
    needsProbes,
    reported("changed"),
    reported("failed"),
    cancelled,
    agentAbsent,
  );
  const property = fc.property(fc.array(happenings, { maxLength: 40, size: "max" }), (history) => {
    let run = happen(queued(), started);
    for (const happening of history) {
      const next = happen(run, happening);
      if (isFinal(run.state)) expect(next).toBe(run);
      expect([0, 1]).toContain(next.stage - run.stage);
      expect(next.stage).toBeLessThanOrEqual(2);
      run = next;
    }
    expect(isFinal(happen(run, overdue).state)).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
