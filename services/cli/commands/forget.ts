import { randomUUID } from "node:crypto";
import type { Command } from "commander";
import { ledgerWarnings } from "../../../shared/pipeline/pruning/warnings.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import { forgetting, namedLeftBehind } from "../../../shared/protocol/left-behind.ts";
import { printDiagnostics } from "../local/accept.ts";
import { resolveCatalog } from "../local/evaluate.ts";
import { executePlan } from "../local/execute-plan.ts";
import { addSessionOptions, openSession, type SessionOptions } from "../local/session.ts";
import { renderForgetting } from "../render/left-behind.ts";
import { examples, jsonOption } from "../support/options.ts";
import { painterFor, printJsonOrText } from "../support/output.ts";

interface ForgetOptions extends SessionOptions {
  readonly all?: boolean;
  readonly json?: boolean;
}

export function define(command: Command): void {
  addSessionOptions(
    command
      .argument("<dir>", "the policy")
      .argument("[things...]", "paths, names or declarations; with none, what is left behind is only listed"),
  )
    .option("--all", "forget all that is left behind")
    .addOption(jsonOption())
    .addHelpText("after", examples("sudo mosa forget ./policy", "sudo mosa forget ./policy /etc/app.conf"))
    .action(forget);
}

async function forget(directory: string, words: readonly string[], options: ForgetOptions): Promise<void> {
  const { all = false, json } = options;
  if (all && words.length > 0) throw new UserError("Name what to forget, or pass --all, but not both.");
  const session = await openSession(directory, options);
  const catalog = await resolveCatalog(session);
  const lock = await session.host.lock();
  try {
    const snapshot = await session.snapshot(catalog);
    if (!all) printDiagnostics(ledgerWarnings(snapshot.ledger));
    const leftBehind = catalog.leftBehind(snapshot);
    const forgotten = all ? leftBehind : namedLeftBehind(leftBehind, words);
    if (all || forgotten.length > 0) {
      const plan = { node: "", stages: [], gates: [], amendments: forgetting(forgotten, all) };
      await executePlan(`local-${randomUUID()}`, { plan, blobs: new Map() }, session, options);
    }
    const result = { forgotten, leftBehind: leftBehind.filter((each) => !forgotten.includes(each)) };
    printJsonOrText(
      { json },
      result,
      renderForgetting(result, all || words.length > 0, painterFor(process.stdout)),
    );
  } finally {
    lock.release();
  }
}
