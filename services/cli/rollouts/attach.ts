import type {
  RolloutProgress,
  RolloutProgressEvent,
  RolloutState,
  RolloutSummary,
  RolloutView,
} from "../../../shared/protocol/api/rollouts.ts";
import { SECOND } from "../../../shared/protocol/duration.ts";
import { pause } from "../../../shared/support/repeat.ts";
import { type Client, path } from "../fleet/client.ts";
import { painterFor, printJson, printResult } from "../support/output.ts";
import { confirm } from "../support/prompt.ts";
import { describeFailure } from "./failure.ts";
import { ProgressPrinter } from "./progress-printer.ts";
import { renderRollout } from "./render.ts";
import { describeRollback } from "./rollback-preview.ts";

export interface AttachOptions {
  readonly detach?: boolean;
  readonly json?: boolean;
}

interface FollowOptions extends AttachOptions {
  /** The events to skip; by default all so far. */
  readonly after?: number;
  /** The states for which the command succeeds. */
  readonly successStates: readonly RolloutState[];
  /** Whether to ask before each wave of a manual rollout. */
  readonly asks?: boolean;
}

/** Follows a rollout until it needs someone to act, and then prints its status. */
export async function attach(client: Client, id: string, options: FollowOptions): Promise<void> {
  if (options.detach) return showRollout(client, id, options);
  const printer = new ProgressPrinter();
  process.once("SIGINT", () => {
    printer.print(
      `\nDetached; the rollout continues. Attach again with 'mosa rollout status --follow ${id}'.`,
    );
    process.exit(130);
  });
  const { state } = await follow(client, id, options, printer);
  // Whoever asked for a rollback has seen the failure that led to it.
  await showRollout(client, id, {
    ...options,
    brief: state === "rolled_back" && options.successStates.includes(state),
  });
  if (!options.successStates.includes(state)) process.exitCode = 1;
}

async function follow(
  client: Client,
  id: string,
  options: FollowOptions,
  printer: ProgressPrinter,
): Promise<RolloutSummary> {
  let { after } = options;
  let hasShownRollback = false;
  for (;;) {
    const progress = await client.poll<RolloutProgress>(path`/v1/rollouts/${id}/progress`, {
      after,
      waitMs: 2 * SECOND,
    });
    const { rollout } = progress;
    after = progress.next;
    const rollbackAt = hasShownRollback ? -1 : progress.events.findIndex(isRollbackWave);
    if (rollbackAt >= 0) {
      hasShownRollback = true;
      printer.show({ ...progress, events: progress.events.slice(0, rollbackAt) });
      const preview = await describeRollback(client, id, painterFor(process.stderr));
      if (preview !== undefined) printer.print(`${preview}\n`);
    }
    printer.show({ ...progress, events: progress.events.slice(Math.max(rollbackAt, 0)) });
    if (progress.more || !rollout.settled) continue;
    // Someone else's pause does not end the command, so that a CI job ends when the rollout does.
    if (rollout.state === "paused" && !rollout.options.manual) await pause(SECOND);
    else if (rollout.state === "paused" && options.asks && (await confirm("Continue with the next wave?"))) {
      await client.post(path`/v1/rollouts/${id}/resume`);
    } else return rollout;
  }
}

function isRollbackWave(event: RolloutProgressEvent): boolean {
  return event.type === "wave" && event.wave.kind === "rollback";
}

export async function showRollout(
  client: Client,
  id: string,
  { json, brief }: AttachOptions & { readonly brief?: boolean },
): Promise<void> {
  const rollout = await client.get<RolloutView>(path`/v1/rollouts/${id}`);
  if (json) return printJson(rollout);
  const paint = painterFor(process.stdout);
  const failedRun = brief ? undefined : await describeFailure(client, rollout, paint);
  printResult(renderRollout(rollout, failedRun, paint));
}
