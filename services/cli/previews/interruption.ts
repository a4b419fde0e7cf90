import { constants } from "node:os";
import { messageOf } from "../../../shared/protocol/errors.ts";
import { RefusedError } from "../../../shared/support/http-client.ts";
import { type Client, path } from "../fleet/client.ts";
import { printProgress, printWarning } from "../support/output.ts";

/** Ctrl-C, and what a CI system or a closing terminal sends. */
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Waits for previews that are being started. A signal meanwhile cancels them and ends the command; a second ends it at once. */
export async function cancellingOnSignal<T>(
  client: Client,
  starting: Promise<readonly string[]>,
  wait: (ids: readonly string[]) => Promise<T>,
): Promise<T> {
  let exiting: Promise<never> | undefined;
  const stopListening = (): void => SIGNALS.forEach((signal) => process.off(signal, interrupt));
  const interrupt = (signal: NodeJS.Signals): void => {
    stopListening();
    exiting = cancelAll(client, starting).then(() => process.exit(128 + constants.signals[signal]));
  };
  for (const signal of SIGNALS) process.on(signal, interrupt);
  try {
    return await wait(await starting);
  } finally {
    stopListening();
    // An interrupted command must not go on to a rollout, even if its preview was done first.
    await exiting;
  }
}

async function cancelAll(client: Client, starting: Promise<readonly string[]>): Promise<void> {
  for (const id of await starting.catch(() => [])) {
    try {
      await client.send({ method: "POST", path: path`/v1/previews/${id}/cancel`, body: {} });
      printProgress(`Preview ${id} is cancelled.`);
    } catch (error) {
      const hasEnded = error instanceof RefusedError && error.status === 409;
      if (!hasEnded) printWarning(`Preview ${id} could not be cancelled. ${messageOf(error)}`);
    }
  }
}
