import { describe, expect, test } from "vitest";
import { advance, awaitedBy, type RolloutEvent } from "../../services/controller/rollouts/machine/machine.ts";
import { requestFor } from "../../services/controller/rollouts/machine/phase-runs.ts";
import { sizesFor } from "../../services/controller/rollouts/machine/sizes.ts";
import type { RolloutAction, RolloutOptions } from "../../shared/protocol/api/rollouts.ts";
import type { FinalRunState } from "../../shared/protocol/run.ts";
import type { RunEnd } from "../../services/controller/rollouts/machine/member.ts";
import { newState, type NodeSketch, phaseRunsIn } from "./world.ts";

/** By `NODE` for its converge run, or `NODE PHASE`. Other runs end as `changed`. */
type Endings = Record<string, FinalRunState | Partial<RunEnd>>;

/** Plays a rollout out with every event in order. */
class Play {
  state;
  away: string[] = [];
  readonly waves: string[] = [];
  readonly started: string[] = [];

  constructor(nodes: NodeSketch[], options?: RolloutOptions, hookNodes?: string[]) {
    this.state = newState(nodes, options, hookNodes);
  }

  get rollout() {
    return this.state.rollout;
  }

  send(event: RolloutEvent) {
    const { state, effects } = advance(this.state, event, 0);
    this.state = state;
    if (effects.some(({ kind }) => kind === "wave-began")) {
      const names = state.members.filter(({ work }) => work).map(({ name }) => name);
      this.waves.push(`${state.rollout.wave!.kind} ${names.join("")}`);
    }
    return this;
  }

  act(action: RolloutAction) {
    return this.send({ kind: "acted", action, by: "test" });
  }

  next(endings: Endings = {}) {
    const { members } = this.state;
    const awaited = awaitedBy(this.rollout);
    const names = members
      .filter((member) => awaited === "availability" || member.touched)
      .map(({ name }) => name);
    if (awaited === "targets") return this.send({ kind: "targets", names: new Set(names), newcomers: [] });
    if (awaited === "availability") {
      const connected = new Set(names.filter((name) => !this.away.includes(name)));
      return this.send({ kind: "availability", connected, gone: new Set(this.away) });
    }
    const { index, run, phase, withdrawn } = phaseRunsIn(this.state)[0]!;
    const label = members[index]!.name + (phase === "converge" ? "" : ` ${phase}`);
    const ending = endings[label] ?? (withdrawn ? { state: "cancelled", reached: "queued" } : "changed");
    const given = typeof ending === "string" ? { state: ending } : ending;
    const end = { index, run, state: "changed", reached: "started", ...given } as RunEnd;
    if (end.reached === "started") this.started.push(label);
    return this.send({ kind: "runs-ended", ends: [end] });
  }

  finish(endings?: Endings) {
    while (awaitedBy(this.rollout) !== "operator") this.next(endings);
    return this;
  }
}

/** One node for each letter, all with the same change unless a signature is given for each ('-' for none). */
function nodes(names: string, signatures = "x".repeat(names.length)) {
  return names
    .split("")
    .map((name, at) => ({ name, signature: signatures[at] === "-" ? undefined : signatures[at] }));
}

const HOOKS = { before: "drain", after: "restore", health: "check" };
const AT_ONCE = { canary: 0, batch: "100%" };

describe("sizes", () => {
  test("the defaults are a canary of 1, batches of 25% and no failure", () => {
    expect(new Play(nodes("abcdefgh")).finish().waves).toEqual([
      "canary a",
      "batch bc",
      "batch de",
      "batch fg",
      "batch h",
    ]);
    expect(new Play(nodes("abcdefgh")).finish({ b: "failed" }).rollout.state).toBe("halted");
  });

  test("10% of 3 nodes makes waves of one", () => {
    const play = new Play(nodes("abc"), { canary: "10%", batch: "10%" }).finish();
    expect(play.waves).toEqual(["canary a", "batch b", "batch c"]);
  });

  test("shares round down, exactly", () => {
    expect(sizesFor({ batch: "29%", maxFailures: "0.5%" }, 100)).toMatchObject({ batch: 29, failures: 0 });
    expect(sizesFor({ batch: "1.1%" }, 3000).batch).toBe(33);
  });

  test.each([{ batch: 0 }, { batch: "0%" }, { canary: "101%" }])("%o is refused", (options) => {
    expect(() => sizesFor(options, 10)).toThrow(/at least one node|more than all/);
  });
});

describe("canaries", () => {
  test("each distinct change gets one before the batches, never more at once than a batch", () => {
    const play = new Play(nodes("abcdefg", "-xxyyzz"), { batch: 2 }).finish();
    expect(play.waves).toEqual(["canary bd", "canary f", "batch ac", "batch eg"]);
  });

  test("a batch size that was given splits them, and the default one does not", () => {
    expect(new Play(nodes("abcd"), { canary: 3, batch: 2 }).finish().waves).toEqual([
      "canary ab",
      "canary c",
      "batch d",
    ]);
    expect(new Play(nodes("abcd"), { canary: 3 }).finish().waves).toEqual(["canary abc", "batch d"]);
  });

  test("one that had nothing to do is replaced while candidates remain", () => {
    const idle = { a: "unchanged", b: "unchanged" } as const;
    expect(new Play(nodes("abcde"), { batch: 5 }).finish(idle).waves).toEqual([
      "canary a",
      "canary b",
      "canary c",
      "batch de",
    ]);
    expect(new Play(nodes("abcde", "xx---"), { batch: 5 }).finish(idle).waves).toEqual([
      "canary a",
      "canary b",
      "batch cde",
    ]);
  });

  test("a large fleet with nothing to do is not searched one node at a time", () => {
    const fleet = Array.from({ length: 100 }, (_, index) => ({ name: `n${index}`, signature: "x" }));
    const play = new Play(fleet).finish(Object.fromEntries(fleet.map(({ name }) => [name, "unchanged"])));
    expect(play.waves.length).toBeLessThan(40);
  });

  test("one goes first even when the preview found no change", () => {
    expect(new Play(nodes("abc", "---"), { batch: 3 }).finish({ a: "unchanged" }).waves).toEqual([
      "canary a",
      "batch bc",
    ]);
  });

  test("one whose failure is allowed proves nothing", () => {
    const play = new Play(nodes("abcd"), { batch: 4, maxFailures: 1 }).finish({ a: "failed" });
    expect([play.rollout.state, play.waves]).toEqual(["done", ["canary a", "canary b", "batch cd"]]);
  });

  test("a change that only late nodes have gets one too", () => {
    const play = new Play(nodes("abcd", "xxyy"), { batch: 4 });
    play.away = ["c", "d"];
    play.next().next().next().away = [];
    expect(play.finish().waves).toEqual(["canary a", "batch b", "canary c", "batch d"]);
  });
});

test("nodes that share a capped value go in different waves", () => {
  const tags = [["db"], ["db", "eu"], ["eu"], [], []];
  const fleet = nodes("abcde").map((node, at) => ({ ...node, capValues: [tags[at]!] }));
  const play = new Play(fleet, { ...AT_ONCE, maxPer: [{ key: "tag", limit: 1 }] }).finish();
  expect(play.waves).toEqual(["batch acde", "batch b"]);
});

describe("a node that may be down still counts against a cap", () => {
  const CAPPED = { ...AT_ONCE, maxPer: [{ key: "tag", limit: 1 }] };
  const databases = () => nodes("abc").map((node, at) => ({ ...node, capValues: [at < 2 ? ["db"] : []] }));

  test("so an allowed failure halts the rollout once only its peers are left, until a retry succeeds", () => {
    const play = new Play(databases(), { ...CAPPED, batch: 1, maxFailures: 2 }).finish({ a: "failed" });
    expect(play.started).toEqual(["a", "c"]);
    expect(play.rollout).toMatchObject({
      state: "halted",
      reason: expect.stringContaining("b cannot go while a may be down: they share tag=db"),
    });
    expect(play.act("retry").finish().waves.slice(2)).toEqual(["retry a", "batch b"]);
    expect(play.rollout.state).toBe("done");
  });

  test("also past a resume, and while a retry waits for it", () => {
    const play = new Play(databases(), CAPPED).finish({ a: "failed" }).act("resume").finish();
    play.away = ["a"];
    expect(play.act("retry").finish().rollout.state).toBe("halted");
    expect(play.started).not.toContain("b");
  });

  test("also in the rollout that supersedes the one it failed in", () => {
    const fleet = databases().map((node) => (node.name === "b" ? { ...node, failedEarlier: {} } : node));
    expect(new Play(fleet, CAPPED).finish().waves).toEqual(["batch bc", "batch a"]);
  });

  test("but not one that failed before anything was done to it", () => {
    const play = new Play(databases(), { ...CAPPED, ...HOOKS, maxFailures: 1 });
    expect(play.finish({ "a check": "failed" }).rollout.state).toBe("done");
  });
});

describe("hooks and health", () => {
  test("only a node that has changes is drained, and every node is checked", () => {
    const play = new Play(nodes("ab"), HOOKS).finish({ "b check": "unchanged", b: "unchanged" });
    expect(play.started.join()).toBe("a check,a before,a,a health,a after,b check,b,b health");
  });

  test("a failed before hook on any hook node keeps the change off", () => {
    const play = new Play(nodes("ab"), HOOKS, ["lb1", "lb2"])
      .next()
      .next()
      .next({ "a before": "failed" })
      .finish();
    expect(play.started).toEqual(["a check", "a before"]);
    expect(play.rollout).toMatchObject({
      state: "halted",
      reason: expect.stringContaining("On lb1"),
      counts: { drained: 1 },
    });
  });

  test("a retry drains again a node whose before hook failed, but not one that was drained", () => {
    const retried = (endings: Endings) => {
      const play = new Play(nodes("a"), HOOKS).finish(endings);
      play.started.length = 0;
      return play.act("retry").finish().started.join();
    };
    expect(retried({ "a before": "failed" })).toBe("a check,a before,a,a health,a after");
    expect(retried({ "a health": "failed" })).toBe("a,a health,a after");
  });

  test.each(["refused", "queued"] as const)("a health check that was only %s is not a pass", (reached) => {
    const play = new Play(nodes("ab"), HOOKS).finish({ "a health": { state: "unreachable", reached } });
    expect(play.started).not.toContain("a after");
    expect(play.rollout).toMatchObject({ state: "halted", counts: { failed: 1, drained: 1, pending: 1 } });
  });

  test("a node that goes away once it is drained has failed", () => {
    const play = new Play(nodes("ab"), HOOKS).finish({ a: { state: "unreachable", reached: "queued" } });
    expect(play.rollout).toMatchObject({ state: "halted", counts: { failed: 1, drained: 1 } });
  });

  test("a halt puts back a node that was drained but not yet changed", () => {
    const play = new Play(nodes("ab"), { ...HOOKS, ...AT_ONCE }).next();
    for (const run of ["r-1-1-check", "r-1-1-before"]) {
      play.send({ kind: "runs-ended", ends: [{ index: 1, run, state: "changed", reached: "started" }] });
    }
    expect(play.finish({ "a check": "failed" }).started).toEqual(["a check", "b after"]);
    expect(play.rollout.counts).toMatchObject({ failed: 1, pending: 1, drained: 0 });
  });

  test.each([1, 1000, 90_000, 86_400_000])("the checks of a bake of %d ms span all of it", (bakeMs) => {
    const { state } = new Play(nodes("a"), { health: "check", bakeMs }).next().next();
    const { task } = requestFor(state.rollout, state.members[0]!, phaseRunsIn(state)[0]!);
    if (task.kind !== "command") expect.fail("it is no command");
    expect((task.times - 1) * task.pauseMs).toBeGreaterThanOrEqual(bakeMs);
    expect(task.times).toBeLessThanOrEqual(1000);
  });
});

describe("operators", () => {
  test("a manual rollout pauses after each wave but the last", () => {
    const play = new Play(nodes("ab"), { manual: true }).finish();
    expect([play.rollout.state, play.waves]).toEqual(["paused", ["canary a"]]);
    expect(play.act("resume").finish().rollout.state).toBe("done");
  });

  test("resume goes past the failures so far, and halts at the next", () => {
    const play = new Play(nodes("abcd")).finish({ b: "failed" }).act("resume").finish({ c: "failed" });
    expect([play.rollout.state, play.started]).toEqual(["halted", ["a", "b", "c"]]);
  });

  test("a rollback that fails halts, and is not itself rolled back", () => {
    const play = new Play(nodes("ab"), { autoRollback: true }).finish({ a: "failed" });
    expect(play.rollout).toMatchObject({
      state: "halted",
      reason: expect.stringContaining("The rollback failed on a"),
    });
    expect(play.act("retry").finish().rollout.state).toBe("rolled_back");
  });

  test("a rollback whose health checks fail does not drain the whole fleet", () => {
    const play = new Play(nodes("abc"), HOOKS).finish().act("rollback").finish({ "a health": "failed" });
    expect(play.rollout).toMatchObject({ state: "halted", counts: { drained: 1, pending: 2 } });
  });

  test("one restored from a backup does nothing by itself", () => {
    const play = new Play(nodes("ab"), { ...AT_ONCE, autoRollback: true }).next().send({ kind: "restored" });
    expect(play.rollout.state).toBe("paused");
    expect([play.finish({ a: "interrupted" }).rollout.state, play.waves]).toEqual(["halted", ["batch ab"]]);
  });
});
