import { type Command, InvalidArgumentError } from "commander";
import type { PreviewView } from "../../../shared/protocol/api/previews.ts";
import type { Pushed } from "../../../shared/protocol/api/revisions.ts";
import type {
  Cap,
  RolloutOptions,
  RolloutSummary,
  StartRolloutBody,
} from "../../../shared/protocol/api/rollouts.ts";
import { DAY } from "../../../shared/protocol/duration.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import { counted } from "../../../shared/protocol/wording.ts";
import { Client } from "../fleet/client.ts";
import { chooseRevision, type PolicyOptions, withPolicyAndTargets } from "../fleet/targeting.ts";
import { requestPreview } from "../previews/request.ts";
import { renderPreview } from "../previews/text.ts";
import { asDurationWithin, examples, jsonOption } from "../support/options.ts";
import { painterFor, printProgress, printResult } from "../support/output.ts";
import { confirm, hasTerminal } from "../support/prompt.ts";
import { attach, type AttachOptions } from "./attach.ts";

export interface StartOptions extends Omit<RolloutOptions, "bakeMs" | "timeoutMs">, AttachOptions {
  readonly bake?: number;
  readonly timeout?: number;
  readonly diff?: boolean;
  readonly yes?: boolean;
  readonly allowMassRemoval?: boolean;
}

export function defineStart(command: Command): void {
  withStartOptions(withPolicyAndTargets(command))
    .description("Preview a policy, ask, and roll it out in waves")
    .addHelpText(
      "after",
      examples(
        "mosa rollout start ./policy",
        "mosa rollout start --revision 5d41c07be9a2",
        "mosa rollout start ./policy --env prod --batch 10% --max-per normal.rack=1 --yes",
        "mosa rollout start ./policy --health 'curl -fs localhost/up' --bake 2m --auto-rollback",
      ),
    )
    .action(start);
}

export function withStartOptions(command: Command): Command {
  return command
    .option("--canary <n|n%>", "the nodes that go first (default: 1)", asAmount)
    .option("--batch <n|n%>", "the most nodes in a wave (default: 25%)", asAmount)
    .option(
      "--max-per <key=n>",
      "the most in a wave that share a value of tag, normal.PATH or facts.PATH",
      asCaps,
    )
    .option("--max-failures <n|n%>", "the nodes that may fail before it halts (default: 0)", asAmount)
    .option("--before <command>", "drains a node that has changes, which MOSA_NODE names")
    .option("--after <command>", "puts it back in service, once it is healthy")
    .option("--hooks-on <selector>", "run --before and --after on these nodes, not on the node itself")
    .option("--health <command>", "must succeed on each node after its run")
    .option("--bake <duration>", "how long it must keep succeeding", asDurationWithin(0, DAY))
    .option(
      "--timeout <duration>",
      "for each run (default: 1h), hook (10m) and health check (30s)",
      asDurationWithin(1, DAY),
    )
    .option("--manual", "pause after each wave")
    .option("--auto-rollback", "roll back when it halts")
    .option("--diff", "show how the content of files changes (default)")
    .option("--no-diff", "do not")
    .option("--allow-mass-removal", "go ahead although a node would lose most of what it has")
    .option("-y, --yes", "do not ask")
    .option("--detach", "do not wait for it")
    .addOption(jsonOption());
}

async function start(
  directory: string | undefined,
  { env, revision, ...options }: PolicyOptions & StartOptions,
): Promise<void> {
  const client = new Client();
  await rollOut(client, await chooseRevision(client, directory, { env, revision }), options);
}

/** Previews a stored revision, asks, starts its rollout and follows it. */
export async function rollOut(client: Client, pushed: Pushed, given: StartOptions): Promise<void> {
  const { bake, timeout, diff = true, yes, detach, json, ...options } = given;
  const preview = await requestPreview(client, {
    ...pushed,
    select: options.select,
    exclude: options.exclude,
    diff,
  });
  await confirmPreview(preview, given);

  const body: StartRolloutBody = {
    ...options,
    ...pushed,
    preview: preview.id,
    bakeMs: bake,
    timeoutMs: timeout,
  };
  const { id } = await client.post<RolloutSummary>("/v1/rollouts", body);
  printProgress(`Rollout ${id} has started.`);
  await attach(client, id, { detach, json, after: 0, successStates: ["done"], asks: !yes });
}

async function confirmPreview(
  preview: PreviewView,
  { json, yes, allowMassRemoval }: StartOptions,
): Promise<void> {
  const { error: errors } = preview.tally;
  if (json || errors > 0) printProgress(`${renderPreview(preview, painterFor(process.stderr))}\n`);
  else printResult(`${renderPreview(preview, painterFor(process.stdout))}\n`);
  if (errors > 0) {
    const advice = errors < preview.total ? " Fix it, or leave those nodes out with --exclude." : "";
    throw new UserError(
      `The policy has errors on ${counted(errors, "node")}, so nothing was applied.${advice}`,
    );
  }
  if (preview.massRemoval && !allowMassRemoval)
    throw new UserError(
      "This is a mass removal, so nothing was applied. If it is meant, pass --allow-mass-removal.",
    );
  if (yes) return;
  if (!hasTerminal())
    throw new UserError("There is no terminal to ask on, so nothing was applied. Pass --yes to go ahead.");
  if (!(await confirm(`Roll this out to ${counted(preview.total, "node")}?`)))
    throw new UserError("Nothing was applied.");
}

function asAmount(text: string): string {
  const isShare = /^\d{1,3}(\.\d{1,9})?%$/.test(text) && Number.parseFloat(text) <= 100;
  if (isShare || /^\d{1,9}$/.test(text)) return text;
  throw new InvalidArgumentError("Write a whole number of nodes, or a share up to 100%.");
}

function asCaps(text: string, earlier: readonly Cap[] = []): Cap[] {
  const [, key, limit] = /^([^=]+)=([1-9]\d{0,8})$/.exec(text) ?? [];
  if (key === undefined)
    throw new InvalidArgumentError("Write a key and a number, 1 or more, as in normal.rack=1.");
  return [...earlier, { key, limit: Number(limit) }];
}
