import type {
  RolloutProgress,
  RolloutState,
  RolloutSummary,
  RolloutView,
} from "../../../shared/protocol/api/rollouts.ts";
import { SECOND } from "../../../shared/protocol/duration.ts";
import { pause } from "../../../shared/service/repeat.ts";
import { type Client, path } from "../fleet/client.ts";
import { painterFor, printJson, printResult } from "../support/output.ts";
import { agrees } from "../support/prompt.ts";
import { describeFailure } from "./failure.ts";
import { Ticker } from "./ticker.ts";
import { renderRollout } from "./render.ts";

export interface Attachment {
  readonly detach?: boolean;
  readonly json?: boolean;
}

interface Following extends Attachment {
  /** The events to skip; by default all so far. */
  readonly after?: number;
  /** The states for which the command succeeds. */
  readonly goals: readonly RolloutState[];
  /** Whether to ask before each wave of a manual rollout. */
  readonly asks?: boolean;
}

/** Follows a rollout until it needs someone to act, and prints how it stands then. */
export async function attach(client: Client, id: string, following: Following): Promise<void> {
  if (following.detach) return showRollout(client, id, following);
  const ticker = new Ticker();
  process.once("SIGINT", () => {
    ticker.say(`\nDetached; the rollout goes on. Attach again with 'mosa rollout status --follow ${id}'.`);
    process.exit(130);
  });
  const { state } = await follow(client, id, following, ticker);
  // Whoever asked for a rollback has seen the failure that led to it.
  await showRollout(client, id, {
    ...following,
    brief: state === "rolled_back" && following.goals.includes(state),
  });
  if (!following.goals.includes(state)) process.exitCode = 1;
}

async function follow(
  client: Client,
  id: string,
  following: Following,
  ticker: Ticker,
): Promise<RolloutSummary> {
  let { after } = following;
  for (;;) {
    const progress = await client.poll<RolloutProgress>(path`/v1/rollouts/${id}/progress`, {
      after,
      waitMs: 2 * SECOND,
    });
    const { rollout } = progress;
    after = progress.next;
    ticker.show(progress);
    if (progress.more || !rollout.settled) continue;
    // Someone else's pause is waited out, so that a pipeline's step ends when the rollout does.
    if (rollout.state === "paused" && !rollout.options.manual) await pause(SECOND);
    else if (rollout.state === "paused" && following.asks && (await agrees("Go on with the next wave?"))) {
      await client.post(path`/v1/rollouts/${id}/resume`);
    } else return rollout;
  }
}

export async function showRollout(
  client: Client,
  id: string,
  { json, brief }: Attachment & { readonly brief?: boolean },
): Promise<void> {
  const rollout = await client.get<RolloutView>(path`/v1/rollouts/${id}`);
  if (json) return printJson(rollout);
  const paint = painterFor(process.stdout);
  const failedRun = brief ? undefined : await describeFailure(client, rollout, paint);
  printResult(renderRollout(rollout, failedRun, paint));
}
