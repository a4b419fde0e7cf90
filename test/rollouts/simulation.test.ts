import { expect, test } from "vitest";
import type { RolloutOptions } from "../../shared/protocol/api/rollouts.ts";
import { isLive, isSettled } from "../../services/controller/rollouts/machine/state.ts";
import { newState, World } from "./world.ts";

const SEEDS = Number(process.env.ROLLOUT_SEEDS ?? 200);
const MAX_STEPS = 50_000;

/** Park and Miller's generator. */
function randomFrom(seed: number) {
  let value = (seed * 7919 + 104_729) % 2_147_483_647;
  return () => (value = (value * 48_271) % 2_147_483_647) / 2_147_483_647;
}

function worldFrom(seed: number) {
  const random = randomFrom(seed);
  const pick = <T>(...items: T[]) => items[Math.floor(random() * items.length)] as T;
  const nodes = Array.from({ length: pick(1, 3, 7, 12, 20) }, (_, index) => ({
    name: `node-${index}`,
    signature: pick("web", "web", "db", undefined),
    capValues: [pick([], ["rack-1"], ["rack-2"], ["rack-1", "rack-2"])],
  }));
  const options: RolloutOptions = {
    canary: pick<number | string | undefined>(undefined, 0, 2, "30%"),
    batch: pick<number | string | undefined>(undefined, 1, 3, "50%", "100%"),
    maxFailures: pick<number | string>(0, 0, 2, "50%"),
    maxPer: pick(undefined, [{ key: "normal.rack", limit: pick(1, 2) }]),
    before: pick(undefined, "drain", "drain"),
    after: pick(undefined, "restore", "restore"),
    health: pick(undefined, "check"),
    bakeMs: pick(0, 1000),
    manual: pick(false, false, true),
    autoRollback: pick(false, false, true),
  };
  return new World(newState(nodes, options, pick(undefined, ["lb-1", "lb-2"])), random, pick(0, 0.03, 0.2));
}

/** An operator acts at random for a while, and after that only tells the rollout to continue. */
function simulate(world: World) {
  const meddlingRate = world.pick([0, 0.01]);
  for (let step = 0; step < 600; step++) {
    world.step();
    if (world.chance(meddlingRate))
      world.act(world.pick(["pause", "resume", "resume", "retry", "retry", "abort", "rollback"]));
  }
  for (let step = 0; isLive(world.state.rollout); step++) {
    if (step > MAX_STEPS) expect.fail("it does not end");
    const { rollout } = world.state;
    const isDeadEnd = /^No node succeeded|may be down/.test(rollout.reason ?? "");
    if (isSettled(rollout)) world.act(isDeadEnd ? "abort" : "resume");
    world.step();
  }
  const ended = world.state;
  for (let step = 0; step < 50; step++) world.step();
  expect(world.state, "late events change nothing").toBe(ended);
  expect([...world.permits]).toEqual([]);
  if (ended.rollout.state === "done") expect(ended.rollout.counts.pending).toBe(0);
}

test("with events dropped, repeated and reordered, a rollout keeps to its waves, obeys a halt, and ends", () => {
  const seen = new Set<string>();
  for (let seed = 1; seed <= SEEDS; seed++) {
    const world = worldFrom(seed);
    try {
      simulate(world);
    } catch (cause) {
      throw new Error(`Seed ${seed} fails`, { cause });
    }
    for (const word of world.seen) seen.add(word);
  }
  expect([...seen].sort().join(" ")).toBe(
    "abort aborted batch canary done halted pause paused resume retry rollback rolled_back running",
  );
});
