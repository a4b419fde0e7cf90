import { messageOf } from "../../../../shared/protocol/errors.ts";
import { pause } from "../../../../shared/service/repeat.ts";
import { isUnavailable } from "../../../../shared/store/redis/connection.ts";
import type { Context } from "../../context.ts";
import { RolloutDriver, type Turn } from "./driver.ts";

interface Seat {
  readonly driver: RolloutDriver;
  isRung: boolean;
  isBusy: boolean;
}

/** A driver for each rollout under way, which takes one turn at a time however often it is rung. */
export class Drivers {
  readonly #context: Context;
  readonly #seats = new Map<string, Seat>();
  #isStopped = false;

  constructor(context: Context) {
    this.#context = context;
  }

  wake(id: string): void {
    const seat = this.#seats.get(id) ?? {
      driver: new RolloutDriver(this.#context, id),
      isRung: false,
      isBusy: false,
    };
    this.#seats.set(id, seat);
    seat.isRung = true;
    if (!seat.isBusy) void this.#drive(id, seat);
  }

  /** Also those that ended elsewhere, so that they are let go. */
  wakeAll(live: readonly string[]): void {
    for (const id of new Set([...live, ...this.#seats.keys()])) this.wake(id);
  }

  /** A rollout's runs have ids that begin with its own. */
  runEnded(run: string): void {
    this.#seats.get(run.slice(0, run.indexOf("-")))?.driver.runEnded(run);
  }

  /** A turn under way is not waited for: any controller can take over from it. */
  stop(): void {
    this.#isStopped = true;
  }

  async #drive(id: string, seat: Seat): Promise<void> {
    seat.isBusy = true;
    let turn: Turn = "waiting";
    while ((seat.isRung || turn === "moved") && !this.#isStopped) {
      seat.isRung = false;
      turn = await this.#turn(id, seat.driver);
      await pause(seat.driver.restMs);
    }
    seat.isBusy = false;
    if (turn === "idle") this.#seats.delete(id);
  }

  async #turn(id: string, driver: RolloutDriver): Promise<Turn> {
    try {
      return await driver.turn();
    } catch (error) {
      const { log } = this.#context;
      if (isUnavailable(error)) log.debug({ rollout: id }, `a rollout has to wait: ${messageOf(error)}`);
      else log.error({ rollout: id, err: error }, "driving a rollout failed");
      return "waiting";
    }
  }
}
