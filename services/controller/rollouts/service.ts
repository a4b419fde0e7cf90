import { MINUTE, SECOND } from "../../../shared/protocol/duration.ts";
import { repeat, type Stoppable } from "../../../shared/service/repeat.ts";
import { LIVE_ROLLOUTS_KEY } from "../../../shared/store/records/rollouts.ts";
import type { Context } from "../context.ts";
import { sweepCatchUps } from "./catch-up.ts";
import { Drivers } from "./driving/drivers.ts";
import { pruneRollouts } from "./retention.ts";
import { deliverNotices } from "./webhook.ts";

export async function startRollouts(context: Context): Promise<Stoppable> {
  const { store, doorbell, log, settings } = context;
  const drivers = new Drivers(context);
  doorbell.on("run", (run) => drivers.runEnded(run));
  doorbell.on("rollout", (id) => drivers.wake(id));
  const chores = [
    repeat("The sweep of rollouts", SECOND, log, async () =>
      drivers.wakeAll(await store.redis.smembers(LIVE_ROLLOUTS_KEY)),
    ),
    repeat("The sweep of catch-ups", 3 * SECOND, log, () => sweepCatchUps(context)),
    repeat("The pruning of rollouts", MINUTE, log, () => pruneRollouts(store)),
  ];
  const { webhook } = settings;
  if (webhook) chores.push(repeat("The webhook", SECOND / 2, log, () => deliverNotices(context, webhook)));
  return {
    stop: async () => {
      drivers.stop();
      await Promise.all(chores.map((chore) => chore.stop()));
    },
  };
}
