import { describe, expect, test } from "vitest";
import { violationsIn } from "./checker.ts";
import { at, backup, change, type Example, example, inspection, trace, member, steps } from "./examples.ts";

/** Each history is wrong in one way, and the checker must find just that. */
function finds(cases: [violation: string, history: Example][]) {
  test.each(cases)("the checker finds: %s", (violation, history) => {
    expect(violationsIn(example(history))).toEqual([expect.stringContaining(violation)]);
  });
}

function accepts(cases: [what: string, history: Example][]) {
  test.each(cases)("the checker accepts %s", (_, history) => {
    expect(violationsIn(example(history))).toEqual([]);
  });
}

const ALL_CHANGED = steps("left changed, right changed, configure changed, restart changed");
const STAGE_ONE = trace("a1 left, a1 right");

test("a sound history passes", () => expect(violationsIn(example({}))).toEqual([]));

describe("runs", () => {
  const twoRuns = [...change("a1"), ...trace("a2 left, a2 right")];
  finds([
    ["run a9 is lost", { acceptedRuns: ["a9"] }],
    ["run a2 is still applying", { runs: { a2: { state: "applying", endedAt: null } } }],
    ["ended as failed, then as changed", { seenEnded: new Map([["a1", "failed"]]) }],
    ["3 runs ended 4 times", { trace: [...twoRuns, ...change("b1")], endings: 4 }],
    ["overlapped", { trace: trace("a1 left, start a1 right, a2 left, a2 right, end a1 right") }],
    ["run a1 ran before run a2, which was queued first", { trace: twoRuns, acceptedRuns: ["a2", "a1"] }],
    [
      "is changed, though extra is failed",
      { runs: { a1: { steps: [...ALL_CHANGED, ...steps("extra failed")] } } },
    ],
    [
      "failed for no fault of a step",
      { runs: { a2: { state: "failed", reason: "Revision v2 is not stored." } } },
    ],
    ["is interrupted, and no step of it is", { runs: { a1: { state: "interrupted" } } }],
    ["is cancelled, which nobody asked for", { runs: { a2: { state: "cancelled" } } }],
    ["counts 3 changed steps, and lists 4", { runs: { a1: { tally: { changed: 3 } } } }],
  ]);
  accepts([
    ["a run that was cancelled on request", { runs: { a2: { state: "cancelled" } }, cancelRequests: ["a2"] }],
    [
      "a run that retention deleted before it was seen",
      { acceptedRuns: ["a9"], endings: 2, incompleteNodes: new Set("a") },
    ],
  ]);
});

describe("steps", () => {
  const cutOff = { state: "interrupted", steps: steps("left changed, right interrupted") };
  finds([
    ["started twice", { trace: [...trace("start a1 left"), ...change("a1")] }],
    ["after a later stage began", { trace: trace("a1 left, start a1 right, a1 restart, end a1 right") }],
    ["run a2 is changed, and ran no step", { runs: { a2: { steps: steps("left changed, right changed") } } }],
    [
      "step restart never ended",
      {
        trace: trace("a1 left, a1 right, start a1 restart"),
        runs: { a1: { steps: steps("left changed, right changed, restart changed") } },
      },
    ],
    [
      "configure started without left",
      { trace: trace("a1 configure"), runs: { a1: { state: "cancelled" } }, cancelRequests: ["a1"] },
    ],
    [
      "restart started without right",
      {
        trace: trace("a1 left, start a1 right, a1 restart"),
        runs: { a1: { ...cutOff, steps: [...cutOff.steps, ...steps("restart changed")] } },
      },
    ],
    ["is unreachable, yet it ran left", { runs: { a1: { state: "unreachable" } } }],
    ["is unchanged, yet it ran left", { runs: { a1: { state: "unchanged" } } }],
    [
      "is not started, yet it ran left",
      {
        trace: [...change("a1"), ...trace("a2 left")],
        runs: { a2: { state: "cancelled", startedAt: null } },
        cancelRequests: ["a2"],
      },
    ],
    [
      "dry run a2 ran left",
      { trace: [...change("a1"), ...trace("a2 left")], runs: { a2: { kind: "dry-run" } } },
    ],
    ["run a1 of a ran on b", { trace: change("a1", { host: "b" }) }],
    ["run a1 ran steps for b on a", { trace: change("a1", { node: "b" }) }],
    [
      "of version 2 ran steps of version 1",
      {
        trace: trace("a1 left, a1 right", { version: 1, disk: "2/2", loaded: "2/2" }),
        runs: { a1: { revision: "v2" } },
      },
    ],
    ["succeeded without right, which has no guard", { trace: trace("a1 left") }],
    [
      "reports step configure, which never started",
      { trace: trace("a1 left, a1 right, a1 restart"), runs: { a1: { steps: ALL_CHANGED } } },
    ],
    [
      "step restart ran in run a1, which reports it as unchanged",
      { runs: { a1: { steps: [...ALL_CHANGED.slice(0, 3), ...steps("restart unchanged")] } } },
    ],
    [
      "step restart ran in run a1, which reports it as nothing",
      { runs: { a1: { steps: ALL_CHANGED.slice(0, 3) } } },
    ],
    ["step restart ended in run a1 without a start", { trace: [...STAGE_ONE, ...trace("end a1 restart")] }],
    [
      "as changed, and it failed",
      {
        trace: trace("a1 left, start a1 right, fail a1 right"),
        runs: { a1: { state: "changed", steps: ALL_CHANGED.slice(0, 2) } },
      },
    ],
    [
      "as failed, and it did not fail",
      { trace: STAGE_ONE, runs: { a1: { state: "failed", steps: steps("left changed, right failed") } } },
    ],
    [
      "converge run a1 ran health",
      { trace: [...STAGE_ONE, ...trace("a1 health")], runs: { a1: { kind: "converge" } } },
    ],
  ]);
  accepts([
    ["a step that was cut off", { trace: trace("a1 left, start a1 right"), runs: { a1: cutOff } }],
    ["a step that was cut off before its first line", { trace: trace("a1 left"), runs: { a1: cutOff } }],
    ["a step that ended after Mosa had given it up", { trace: STAGE_ONE, runs: { a1: cutOff } }],
  ]);
});

describe("convergence and secrets", () => {
  const eitherSecret = new Map([["v2", { version: 2, serials: [2, 3] as [number, number] }]]);
  finds([
    ["without the restart that was pending", { trace: trace("a1 left, a1 right, a1 configure") }],
    ["has version 2/2 and runs 1/1", { inspections: [inspection({ loaded: "1/1" })] }],
    [
      "a is called converged, and has version 1, not 2",
      { inspections: [inspection({ disk: "1/1", loaded: "1/1" }), inspection()] },
    ],
    [
      "run a1 succeeded, and a has version 1, not 2",
      { trace: [...trace("a1 left, a1 right", { disk: "1/2" }), ...change("a2")] },
    ],
    [
      "run a2 found nothing to do, and quiet has version 1, not 2",
      {
        trace: trace("a1 configure, a1 restart", { version: 1, host: "quiet", node: "quiet" }),
        runs: { a1: { node: "quiet", rollout: null }, a2: { node: "quiet", state: "unchanged" } },
        rollout: {},
        acknowledgedTags: [],
      },
    ],
    ["a is called failing, though its last run", { inspections: [inspection({ state: "failing" })] }],
    ["ends converged on version 2, not converged on 3", { finalVersion: 3 }],
    ["has secret 3, which version 2 does not pin", { trace: change("a1", { disk: "2/3", loaded: "2/3" }) }],
    [
      "has secret 1, which version 2 does not pin",
      { inspections: [inspection({ disk: "2/1", loaded: "2/1" })] },
    ],
    [
      "version 2 came with the secrets 2 and 3",
      { trace: [...change("a1"), ...change("b1", { disk: "2/3", loaded: "2/3" })], revisions: eitherSecret },
    ],
    ["the secret's value is in the log of worker", { leaks: ["the log of worker"] }],
    ["version 3 of the secret is lost", { secretVersion: 3 }],
  ]);
  accepts([
    [
      "a node that is behind and not called converged",
      { inspections: [inspection({ state: "stale", disk: "1/1" })] },
    ],
  ]);
});

const HOOKS = { before: "drain", health: "check", after: "undrain" };

/** A node's way through a rollout with hooks, as runs 1 to 4. */
function withHooks(node: string) {
  return [...trace(`${node}1 before`), ...change(`${node}2`), ...trace(`${node}3 health, ${node}4 after`)];
}

describe("waves", () => {
  const three = ["a1", "b1", "c1"].flatMap((run) => change(run));
  const staggered = (from: number) => ({ queuedAt: at(0), startedAt: at(from), endedAt: at(from + 6) });
  const wave = (number: number, size = 1) => ({ number, size, kind: "batch" });
  const [a, b] = [withHooks("a"), withHooks("b")];
  finds([
    [
      "had 2 nodes in flight",
      { trace: trace("start a1 left, b1 left, b1 right, end a1 left, a1 right"), rollout: {} },
    ],
    // Their steps follow one another, but by Mosa's own times each run began before the others had ended.
    [
      "had 3 nodes in flight",
      { trace: three, runs: { a1: staggered(0), b1: staggered(2), c1: staggered(4) }, rollout: {} },
    ],
    // No two runs overlap, but b was drained before a had been put back.
    [
      "had 2 nodes in flight",
      { trace: [...a.slice(0, 2), ...b, ...a.slice(2)], rollout: { options: HOOKS } },
    ],
    ["wave 1 of rollout r has a size of 2", { rollout: { waves: [wave(1, 2)] } }],
    [
      "took 3 nodes, and announced 1",
      { trace: three, rollout: { waves: [wave(1)], nodes: ["a", "b", "c"].map((name) => member(name)) } },
    ],
    [
      "wave 2 of rollout r began before wave 1 had ended",
      { trace: three, rollout: { nodes: [member("a", { wave: 2 }), member("b")] } },
    ],
  ]);
  accepts([["nodes that go one after another", { trace: [...a, ...b], rollout: { options: HOOKS } }]]);

  test("the checker finds three runs in a wave of one whose steps start in turn and never end", () => {
    const history = example({ trace: trace("start a1 left, start b1 left, start c1 left"), rollout: {} });
    expect(violationsIn(history)).toContain("rollout r had 3 nodes in flight");
  });
});

describe("rollouts and rollbacks", () => {
  const versions = (...all: number[]) =>
    all.flatMap((version, index) => change(`a${index + 1}`, { version }));
  const afterVersion1 = { a1: { rollout: "earlier" } };
  const rolledBack = { state: "rolled_back", rollback: true, requested: ["rollback"] };
  const failed = member("b", { state: "failed" });
  finds([
    ["run a2 moved a to another revision, outside any rollout", { trace: versions(1, 2) }],
    [
      "a is assigned a revision that its last run did not bring",
      { contents: { nodes: [{ name: "a", tags: ["t"], queue: [], revision: "v1" }] } },
    ],
    ["run a1 brought another revision than its rollout's", { trace: versions(1), rollout: {} }],
    [
      "run a3 rolled a back to a revision that it did not have before",
      { trace: versions(1, 2, 3), runs: afterVersion1, rollout: rolledBack },
    ],
    [
      "is rolled back, and left its revision on a",
      { trace: versions(1, 2), runs: afterVersion1, rollout: rolledBack },
    ],
    [
      "calls b rolled back, and no run restored it",
      {
        runs: { a1: { rollout: null } },
        rollout: { ...rolledBack, nodes: [member("b", { state: "pending", rolledBack: true })] },
      },
    ],
    ["calls b changed, and no run of it was", { rollout: { nodes: [member("a"), member("b")] } }],
    [
      "is done, though b is pending",
      { rollout: { nodes: [member("a"), member("b", { state: "pending" })] } },
    ],
    [
      "began wave 2 after b had failed",
      { rollout: { state: "halted", nodes: [failed], waves: [{ number: 2, size: 1, kind: "batch" }] } },
    ],
    [
      "rolled back, which nobody asked for",
      { trace: versions(1, 2, 1), runs: afterVersion1, rollout: { ...rolledBack, requested: [] } },
    ],
    ["did not roll back", { rollout: { requested: ["rollback"], acknowledged: ["rollback"] } }],
    ["did not roll back", { rollout: { state: "halted", nodes: [failed], options: { autoRollback: true } } }],
  ]);
  accepts([
    [
      "a rollback to the earlier revision",
      { trace: versions(1, 2, 1), runs: afterVersion1, rollout: rolledBack },
    ],
  ]);
});

describe("hooks and health checks", () => {
  const sound = withHooks("a");
  const without = (...names: string[]) => sound.filter(({ step }) => !names.includes(step));
  const unhealthy = [...without("health", "after"), ...trace("start a3 health, fail a3 health")];
  const passed = { options: HOOKS, nodes: [member("a", { run: "a2" })] };
  const halted = {
    options: HOOKS,
    state: "halted",
    nodes: [member("a", { state: "failed" })],
    drained: ["a"],
  };
  finds([
    ["run a2 changed a, which was not drained", { trace: without("before"), rollout: passed }],
    [
      "put a back without a health check that passed",
      { trace: without("health"), rollout: { ...halted, drained: [] } },
    ],
    [
      "put a back without a health check that passed",
      { trace: [...unhealthy, ...trace("a4 after")], rollout: halted },
    ],
    [
      "ignored the failed health check of a",
      { trace: unhealthy, rollout: { ...halted, nodes: passed.nodes } },
    ],
    [
      "is done, and a passed 0 health checks",
      { trace: change("a2"), rollout: { ...passed, options: { health: "check" } } },
    ],
    [
      "is done, and a passed 1 health checks",
      { trace: sound, rollout: { ...passed, options: { ...HOOKS, bakeMs: 250 } } },
    ],
    ["left a drained, and does not say so", { trace: unhealthy, rollout: { ...halted, drained: [] } }],
    ["lists a as drained, and has put it back", { trace: sound, rollout: { ...passed, drained: ["a"] } }],
    ["is done, and never put a back", { trace: without("after"), rollout: { ...passed, drained: ["a"] } }],
    [
      "run a1 ran steps for a on a",
      { trace: without("after"), rollout: { options: { ...HOOKS, hooksOn: "name=b" } } },
    ],
  ]);
  accepts([
    ["a node that is drained, changed, checked and put back", { trace: sound, rollout: passed }],
    ["an unhealthy node that stays drained", { trace: unhealthy, rollout: halted }],
  ]);
});

describe("schedules", () => {
  const schedules = (fields = {}) =>
    [{ name: "s", everyMs: 10_000, dryRun: false, select: null, ...fields }] as Example["schedules"];
  const scheduled = { a1: { schedule: "s" } };
  const dryRuns = Object.fromEntries(
    [2, 3, 4, 5, 6].map((n) => [`a${n}`, { schedule: "s", kind: "dry-run" }]),
  );
  finds([
    ["of the schedule s, which does not exist", { runs: scheduled }],
    ["schedule s queued the converge run a1", { runs: scheduled, schedules: schedules({ dryRun: true }) }],
    ["ran a, which it does not select", { runs: scheduled, schedules: schedules({ select: "name!=a" }) }],
    [
      "more than once in an interval",
      { runs: dryRuns, schedules: schedules({ dryRun: true, everyMs: 60_000 }) },
    ],
    [
      "run a2 was queued on a behind run a1",
      { runs: { a2: { ...dryRuns.a2, queuedAt: at(2) } }, schedules: schedules({ dryRun: true }) },
    ],
  ]);
  accepts([["a run in each interval", { runs: dryRuns, schedules: schedules({ dryRun: true }) }]]);
});

describe("stored data", () => {
  const four = [1, 2, 3, 4].flatMap((n) => change(`a${n}`));
  const keeping = (...ids: string[]): Example => ({
    trace: four,
    contents: { runs: ids.map((id) => ({ id, node: "a", state: "changed" })) },
  });
  const privateRedis = { processes: [[1], [2]], leftBehind: [], adminTokens: ["x"] };
  finds([
    ["lost the tag", { acknowledgedTags: [{ node: "a", tag: "u" }] }],
    ["run a3 was deleted, though it is among the newest", keeping("a1", "a2", "a4")],
    ["a has only 2 runs left", keeping("a3", "a4")],
    ["stored data is broken: run a1 replays", { contents: { broken: ["run a1 replays to another plan"] } }],
    ["run a0 was deleted while its rollout was open", { deletedFromOpenRollouts: ["a0"] }],
    ["run a1 is not needed, and was never deleted", { neverDeleted: ["run a1"] }],
    ["ran twice at once", { privateRedis: { ...privateRedis, processes: [[1], [1, 2]] } }],
    ["outlived its server", { privateRedis: { ...privateRedis, leftBehind: [2] } }],
    ["replaced its admin token", { privateRedis: { ...privateRedis, adminTokens: ["x", "y"] } }],
  ]);
  accepts([
    ["the deletion of the oldest run", keeping("a2", "a3", "a4")],
    ["one private Redis after another", { privateRedis }],
  ]);
});

describe("backups", () => {
  const restoring = (contents: Parameters<typeof backup>[1]) => ({ backups: [backup({}, contents)] });
  const node = { name: "a", tags: ["t"], queue: [], revision: "v2" };
  const run = { id: "a1", node: "a", state: "changed" } as const;
  const { before } = backup();
  finds([
    ["finished, and wrote nothing", { backups: [backup({ wroteFile: false, restored: undefined })] }],
    [
      "(killed) left a file that does not restore",
      { backups: [backup({ outcome: "killed", restored: undefined, restoreError: "It is incomplete." })] },
    ],
    ["restored: no key opens", restoring({ broken: ["no key opens the secrets"] })],
    ["restored: a lacks the tag t", restoring({ nodes: [{ ...node, tags: [] }] })],
    // It has an edit from after its start, and lacks the one before that.
    [
      "restored: a lacks the tag u",
      {
        ...restoring({ nodes: [{ ...node, tags: ["t", "v"] }] }),
        acknowledgedTags: ["t", "u", "v"].map((tag) => ({ node: "a", tag })),
        contents: { nodes: [{ ...node, tags: ["t", "u", "v"] }] },
      },
    ],
    ["restored: version 2 of the secret is missing", restoring({ secretVersion: 1 })],
    [
      "restored: schedule s is missing",
      { ...restoring({}), schedules: [{ name: "s" }] as Example["schedules"] },
    ],
    ["restored: rollout r is missing", { backups: [backup({ before: { ...before, rollouts: ["r"] } })] }],
    ["restored: a is missing", { backups: [backup({ before: { ...before, tags: 0 } }, { nodes: [] })] }],
    ["restored: a has only 0 runs", restoring({ runs: [] })],
    ["restored: run a1 is failed, not changed", restoring({ runs: [{ ...run, state: "failed" }] })],
    [
      "restored: run a2 is still applying",
      restoring({ runs: [run, { ...run, id: "a2", state: "applying" }] }),
    ],
    ["restored: rollout r is still running", restoring({ rollouts: [{ id: "r", state: "running" }] })],
    ["restored: a still has a queue", restoring({ nodes: [{ ...node, queue: ["a2"] }] })],
  ]);
  accepts([
    ["a backup that restores whole", restoring({})],
    [
      "a killed backup that leaves the earlier file",
      { backups: [backup({ outcome: "killed", wroteFile: false, restored: undefined })] },
    ],
  ]);
});
