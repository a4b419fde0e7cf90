import { expect } from "vitest";
import { advance, awaitedBy, type RolloutEvent } from "../../services/controller/rollouts/machine/machine.ts";
import { sizesFor } from "../../services/controller/rollouts/machine/sizes.ts";
import {
  NO_COUNTS,
  recount,
  type RolloutWithMembers,
} from "../../services/controller/rollouts/machine/state.ts";
import type { RolloutAction, RolloutOptions } from "../../shared/protocol/api/rollouts.ts";
import type { FinalRunState } from "../../shared/protocol/run.ts";
import type { Member } from "../../shared/store/records/rollouts.ts";
import type { RolloutEffect } from "../../services/controller/rollouts/machine/effects.ts";
import { type PhaseRun, phaseRunsOf } from "../../services/controller/rollouts/machine/phase-runs.ts";
import type { RunEnd } from "../../services/controller/rollouts/machine/member.ts";

export type NodeSketch = Partial<Member> & { name: string };

export function newState(
  nodes: NodeSketch[],
  options: RolloutOptions = {},
  hookNodes?: string[],
): RolloutWithMembers {
  return recount({
    rollout: {
      id: "r",
      fence: 0,
      state: "running",
      revision: "new",
      environment: "_default",
      by: "test",
      options,
      hookNodes,
      sizes: sizesFor(options, nodes.length),
      counts: NO_COUNTS,
      earlierRevisions: [],
      startedAt: 0,
      updatedAt: 0,
    },
    members: nodes.map((node) => ({ attempt: 0, earlier: "old", ...node })),
  });
}

export function phaseRunsIn({ rollout, members }: RolloutWithMembers) {
  return members.flatMap((member, index) => phaseRunsOf(rollout, index, member));
}

interface WorldRun {
  phaseRun: PhaseRun;
  started?: boolean;
  ended?: FinalRunState;
}

/**
 * A fleet, a store and unreliable event delivery around the state machine. It keeps its own records of permits,
 * runs and drained nodes, and checks the machine's invariants against those.
 */
export class World {
  readonly permits = new Set<string>();
  readonly runs = new Map<string, WorldRun>();
  readonly connected = new Set<string>();
  readonly touched = new Set<string>();
  readonly seen = new Set<string>();
  readonly #drained = new Set<number>();
  readonly #mail: RolloutEvent[] = [];
  /** From a halt or an abort until an operator or a rollback goes on. */
  #isStopped = false;
  #now = 0;

  constructor(
    public state: RolloutWithMembers,
    readonly random: () => number,
    readonly troubleRate: number,
  ) {
    for (const { name } of state.members) if (!this.chance(troubleRate)) this.connected.add(name);
  }

  chance(rate: number) {
    return this.random() < rate;
  }

  pick<T>(items: readonly T[]) {
    return items[Math.floor(this.random() * items.length)] as T;
  }

  step() {
    const roll = this.random();
    if (roll < 0.25) this.#drive();
    else if (roll < 0.6) this.#moveRun();
    else if (roll < 0.98) this.#deliver();
    else this.#flap();
  }

  act(action: RolloutAction) {
    const before = this.state;
    this.#apply({ kind: "acted", action, by: "test" });
    if (this.state !== before) this.seen.add(action);
  }

  /** What a driver would do now. Its events are delivered later, or twice, or never. */
  #drive() {
    const awaited = awaitedBy(this.state.rollout);
    if (awaited === "availability") {
      const names = this.state.members.map(({ name }) => name);
      const gone = new Set(names.filter((name) => !this.connected.has(name) && this.chance(0.9)));
      this.#mail.push({ kind: "availability", connected: new Set(this.connected), gone });
    }
    if (awaited === "targets")
      this.#mail.push({ kind: "targets", names: new Set(this.touched), newcomers: [] });
    const ends: RunEnd[] = [];
    for (const phaseRun of phaseRunsIn(this.state)) {
      const run = this.runs.get(phaseRun.run) ?? { phaseRun };
      this.runs.set(phaseRun.run, run);
      const reached = run.started ? "started" : "queued";
      if (run.ended) ends.push({ index: phaseRun.index, run: phaseRun.run, state: run.ended, reached });
    }
    if (ends.length > 0) this.#mail.push({ kind: "runs-ended", ends: ends.filter(() => this.chance(0.7)) });
  }

  #deliver() {
    if (this.#mail.length === 0) return;
    const at = Math.floor(this.random() * this.#mail.length);
    const [event] = this.chance(0.2) ? [this.#mail[at]] : this.#mail.splice(at, 1);
    if (!this.chance(0.2)) this.#apply(event!);
  }

  #flap() {
    const { name } = this.pick(this.state.members);
    if (!this.connected.has(name)) this.connected.add(name);
    else if (this.chance(this.troubleRate)) this.connected.delete(name);
  }

  #moveRun() {
    const run: WorldRun | undefined = this.pick([...this.runs.values()].filter(({ ended }) => !ended));
    if (run === undefined) return;
    if (run.started) {
      const trouble = this.pick(["failed", "interrupted", "unreachable", "cancelled"] as const);
      run.ended = this.chance(this.troubleRate)
        ? trouble
        : this.pick(["changed", "changed", "unchanged"] as const);
      if (run.phaseRun.phase === "before" && run.ended.endsWith("changed"))
        this.#drained.add(run.phaseRun.index);
    } else if (!this.permits.has(run.phaseRun.run)) run.ended = "cancelled";
    else if (this.chance(this.troubleRate / 2)) run.ended = "unreachable";
    else this.#start(run);
  }

  #start(run: WorldRun) {
    const { phase, index } = run.phaseRun;
    const member = this.state.members[index]!;
    run.started = true;
    if (phase === "before" || phase === "converge")
      expect(this.#isStopped, `${run.phaseRun.run} began after a halt`).toBe(false);
    if (phase === "converge") this.touched.add(member.name);
    if (phase === "converge" && this.state.rollout.options.before) {
      const isIdle = this.runs.get(`r-${index}-${member.attempt}-check`)?.ended === "unchanged";
      expect(isIdle || this.#drained.has(index), `${run.phaseRun.run} is on a drained node`).toBe(true);
    }
    if (phase === "after") this.#drained.delete(index);
    if (phase === "after" && this.touched.has(member.name) && this.state.rollout.options.health) {
      const check = this.runs.get(`r-${index}-${member.attempt}-health`);
      expect(check?.ended, `${run.phaseRun.run} follows a passed health check`).toMatch(/changed$/);
    }
  }

  #apply(event: RolloutEvent) {
    const { state, effects } = advance(this.state, event, ++this.#now);
    const goesOn =
      event.kind === "acted" && ["resume", "retry"].includes(event.action) && state !== this.state;
    if (goesOn) this.#isStopped = false;
    this.state = state;
    for (const effect of effects) this.#take(effect);
    this.#checkNodesInFlight();
  }

  #take(effect: RolloutEffect) {
    if (effect.kind === "permit") {
      expect(this.runs.has(effect.run), `${effect.run} is handed out twice`).toBe(false);
      this.permits.add(effect.run);
    }
    if (effect.kind === "revoke") this.permits.delete(effect.run);
    if (effect.kind === "wave-began") {
      expect(this.#isStopped, "a wave began after a halt").toBe(false);
      expect(effect.wave.kind === "rollback").toBe(this.state.rollout.rollback !== undefined);
      this.seen.add(effect.wave.kind);
    }
    if (effect.kind === "state-changed") {
      this.seen.add(effect.rollout.state);
      if (effect.rollout.rollback === "settling") this.#isStopped = false;
      if (["halted", "aborted"].includes(effect.rollout.state)) this.#isStopped = true;
    }
  }

  /** A node is in flight while a run for it may start or has not ended. */
  #checkNodesInFlight() {
    const running = [...this.runs].filter(([, { started, ended }]) => started && !ended).map(([id]) => id);
    const places = new Set([...this.permits, ...running].map((id) => Number(id.split("-")[1])));
    const { sizes, options, wave } = this.state.rollout;
    const most = wave?.kind === "canary" ? sizes.canariesAtOnce : sizes.batch;
    if (places.size > most) expect.fail(`${places.size} nodes are in flight, where ${most} may be`);
    const racks = [...places].flatMap((index) => this.state.members[index]!.capValues?.[0] ?? []);
    const limit = options.maxPer?.[0]?.limit ?? Infinity;
    const crowded = racks.find((rack) => racks.filter((other) => other === rack).length > limit);
    if (crowded) expect.fail(`more than ${limit} nodes of ${crowded} are in flight`);
  }
}
