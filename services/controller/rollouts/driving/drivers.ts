import { SECOND } from "../../../../shared/protocol/duration.ts";
import { messageOf } from "../../../../shared/protocol/errors.ts";
import { pause, type Stoppable } from "../../../../shared/support/repeat.ts";
import { isUnavailable } from "../../../../shared/store/errors.ts";
import type { Notifier } from "../../../../shared/store/notifier.ts";
import { ROLLOUTS } from "../../../../shared/store/records/rollouts.ts";
import type { NextDue } from "../../background/due-work.ts";
import type { PollResult } from "../../background/poll-result.ts";
import { isSettled } from "../machine/state.ts";
import { DRIVER_CHECK_MS } from "../transition.ts";
import { RolloutDriver, type RolloutDriverDependencies } from "./driver.ts";

interface ActiveDriver {
  readonly driver: RolloutDriver;
  /** Aborted to cut the driver's wait short. */
  wakeUp: AbortController;
}

/** How long a waiting driver goes without a poll. It renews its lease and checks deadlines as it polls. */
const POLL_MS = SECOND;

/** Runs a driver for each rollout whose lease this controller gets. */
export class RolloutDrivers implements Stoppable {
  readonly #deps: RolloutDriverDependencies;
  readonly #active = new Map<string, ActiveDriver>();
  #isStopped = false;

  constructor(deps: RolloutDriverDependencies, notifier: Notifier) {
    this.#deps = deps;
    notifier.on("rollout", (id) => this.#wake(id));
    // A rollout's runs have ids that begin with its own.
    notifier.on("run", (run) => this.#active.get(run.slice(0, run.indexOf("-")))?.driver.runEnded(run));
  }

  /** Takes over a rollout whose controller has died, or whose notification was lost. */
  async check(id: string): Promise<NextDue> {
    const { store } = this.#deps;
    const rollout = await store.get(ROLLOUTS, id);
    if (rollout === undefined || isSettled(rollout)) return undefined;
    if (!this.#active.has(id)) this.#wake(id);
    return store.now() + DRIVER_CHECK_MS;
  }

  /** A poll under way is not waited for: any controller can take over from it. */
  async stop(): Promise<void> {
    this.#isStopped = true;
    for (const { wakeUp } of this.#active.values()) wakeUp.abort();
  }

  #wake(id: string): void {
    const active = this.#active.get(id);
    if (active) active.wakeUp.abort();
    else void this.#drive(id);
  }

  async #drive(id: string): Promise<void> {
    const active = { driver: new RolloutDriver(this.#deps, id), wakeUp: new AbortController() };
    this.#active.set(id, active);
    while (!this.#isStopped) {
      active.wakeUp = new AbortController();
      const result = await this.#poll(id, active.driver);
      await pause(active.driver.delayMs);
      if (result === "idle" && !active.wakeUp.signal.aborted) break;
      if (result === "waiting") await pause(POLL_MS, active.wakeUp.signal);
    }
    this.#active.delete(id);
  }

  async #poll(id: string, driver: RolloutDriver): Promise<PollResult> {
    try {
      return await driver.poll();
    } catch (error) {
      const { log } = this.#deps;
      if (isUnavailable(error)) log.debug({ rollout: id }, `a rollout has to wait: ${messageOf(error)}`);
      else log.error({ rollout: id, err: error }, "driving a rollout failed");
      return "waiting";
    }
  }
}
