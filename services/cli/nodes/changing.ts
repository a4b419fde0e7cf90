import type { Command } from "commander";
import type { Configuration } from "../../../shared/protocol/nodes/configuration.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import type { JsonObject } from "../../../shared/protocol/json.ts";
import { isNodeName } from "../../../shared/protocol/names.ts";
import { NodeDocumentError, readNodeDocument } from "../../../shared/protocol/nodes/node-document.ts";
import { isSameJson } from "../../../shared/protocol/nodes/node-patch.ts";
import { mapConcurrently } from "../../../shared/support/concurrency.ts";
import { UnreachableError } from "../../../shared/support/http-client.ts";
import { pause } from "../../../shared/support/repeat.ts";
import { type JsonOption, plainLine, printError, printJson, printResult } from "../support/output.ts";
import { isRefusal, NodeClient, NODE_CONCURRENCY } from "./node-client.ts";
import { remindOfNextRun } from "./subcommand.ts";

export interface TargetOptions extends JsonOption {
  readonly select?: string;
}

export interface NodeChange {
  /** Called again, on the newer configuration, whenever another writer came first. */
  apply(configuration: Configuration): JsonObject;
  /** Describes the affected field after the change. */
  describe(configuration: Configuration): string;
}

export interface NodeChangeResult {
  readonly configuration: Configuration;
  readonly changed: boolean;
}

const MAX_ATTEMPTS = 50;

/** For a command whose first word is a node's name, unless `--select` is given. */
export function withTarget(command: Command, usage: string): Command {
  return command
    .usage(`[options] <node | --select selector> ${usage}`.trim())
    .argument("[words...]")
    .option("--select <selector>", "the nodes that match, such as tag=web,env=prod");
}

/** The words after the node's name. */
export function operandsOf(words: readonly string[], { select }: TargetOptions): readonly string[] {
  if (select !== undefined) return words;
  const [name, ...operands] = words;
  if (name === undefined) throw new UserError("Name a node, or give --select.");
  if (!isNodeName(name))
    throw new UserError(`'${name}' is no node's name. For several nodes, give --select.`);
  return operands;
}

/** Applies a change to the named or selected nodes. A failure on one does not stop the others. */
export async function changeNodes(
  words: readonly string[],
  options: TargetOptions,
  change: NodeChange,
): Promise<void> {
  const client = new NodeClient();
  const { select, json } = options;
  const names =
    select === undefined ? words.slice(0, 1) : (await client.select(select)).map(({ name }) => name);
  const attempts = await mapConcurrently(names, NODE_CONCURRENCY, (name) =>
    changeNode(client, name, change).catch((error: unknown) => printFailure(name, error)),
  );
  const results = attempts.filter((result) => result !== undefined);
  if (json) {
    const configurations = results.map(({ configuration }) => configuration);
    if (select !== undefined || results.length > 0)
      printJson(select === undefined ? configurations[0] : configurations);
  } else {
    for (const { configuration, changed } of results) {
      printResult(
        plainLine(`${configuration.name}: ${change.describe(configuration)}${changed ? "" : " (unchanged)"}`),
      );
    }
  }
  if (results.some(({ changed }) => changed)) remindOfNextRun();
}

export async function changeNode(
  client: NodeClient,
  name: string,
  change: Pick<NodeChange, "apply">,
): Promise<NodeChangeResult> {
  for (let attempt = 1; ; attempt++) {
    const fetched = await client.fetch<Configuration>(name, "configuration");
    const { configuration } = readNodeDocument(change.apply(fetched.document), "configuration", name);
    if (isSameJson(configuration, fetched.document)) return { configuration, changed: false };
    try {
      return { configuration: await client.replace(fetched, configuration), changed: true };
    } catch (error) {
      if (!isRefusal(error, 412) || attempt === MAX_ATTEMPTS) throw error;
      await pause(Math.random() * 10 * attempt);
    }
  }
}

/** Prints one node's failure so that the others can continue. Rethrows bugs, and an unreachable server. */
export function printFailure(subject: string, error: unknown): undefined {
  if (!(error instanceof UserError) || error instanceof UnreachableError) throw error;
  printError(`${subject}: ${explain(error)}`);
  process.exitCode = 1;
}

export function explain(error: UserError): string {
  return error instanceof NodeDocumentError ? error.explanation : error.message;
}
