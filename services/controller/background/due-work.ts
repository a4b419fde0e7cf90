import { messageOf } from "../../../shared/protocol/errors.ts";
import type { ClaimedItem, DueItem, DueKind, DueSet } from "../../../shared/store/due-set.ts";
import { isUnavailable } from "../../../shared/store/errors.ts";
import { mapConcurrently } from "../../../shared/support/concurrency.ts";
import type { Log } from "../../../shared/support/log.ts";
import { repeat, type Stoppable } from "../../../shared/support/repeat.ts";

/** When the item is due again, by the store's clock, or undefined if nothing is left to do. */
export type NextDue = number | undefined;

/** It may run twice for one item, and must be quick: long work goes into a job. If it throws, it runs again later. */
export type DueHandler = (id: string) => Promise<NextDue>;

const POLL_MS = 200;
const BATCH = 100;
const CONCURRENCY = 16;

/** Claims the items that are due, and gives each to the handler of its kind. Every controller takes a share. */
export function startDueWork(
  dueSet: DueSet,
  handlers: Readonly<Record<DueKind, DueHandler>>,
  permanent: readonly DueItem[],
  log: Log,
): Stoppable {
  const handle = async (item: ClaimedItem): Promise<void> => {
    const { kind, id } = item;
    try {
      await dueSet.release(item, await handlers[kind](id));
    } catch (error) {
      // The item comes back when its claim expires, and the others go on.
      if (isUnavailable(error)) log.debug({ kind, id }, `due work has to wait: ${messageOf(error)}`);
      else log.error({ kind, id, err: error }, "due work failed");
    }
  };
  return repeat("Claiming due work", POLL_MS, log, async (stopping) => {
    let items: ClaimedItem[];
    do {
      items = await dueSet.claim(BATCH, permanent);
      await mapConcurrently(items, CONCURRENCY, handle);
    } while (items.length === BATCH && !stopping.aborted);
  });
}
