import { type Command, Option } from "commander";
import type { NodeStatus } from "../../../shared/protocol/api/nodes.ts";
import { type Configuration, tagsOf } from "../../../shared/protocol/nodes/configuration.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import { path } from "../fleet/client.ts";
import { examples } from "../support/options.ts";
import { plainLine, printJson, printResult, printJsonOrText, table } from "../support/output.ts";
import { changeNodes, operandsOf, type TargetOptions, withTarget } from "./changing.ts";
import {
  addEntries,
  addTags,
  entryOf,
  type InsertionPoint,
  removeTags,
  runListEntries,
  tagsIn,
} from "./list-edits.ts";
import { NodeClient } from "./node-client.ts";
import { subcommand } from "./subcommand.ts";

type EditRunList = (
  list: readonly string[],
  entries: readonly string[],
  at: InsertionPoint,
) => readonly string[];
type EditTags = (configuration: Configuration, tags: readonly string[]) => Configuration;
type Action<T = unknown> = (words: string[], options: TargetOptions & T) => Promise<void>;

export function defineListCommands(node: Command): void {
  defineRunList(node.command("run-list").alias("run_list").description("Change the classes that nodes get"));
  defineTag(node.command("tag").description("Add, remove and list tags"));
}

function defineRunList(parent: Command): void {
  parent.addHelpText("after", examples("mosa node run-list add web-1 'role[web]' nginx"));
  const verb = (name: string, description: string, example: string): Command =>
    withTarget(subcommand(parent, name, description, `mosa node run-list ${name} ${example}`), "<entry...>");
  verb("add", "Add the entries that are missing", "web-1 nginx --after base")
    .addOption(
      new Option("--after <entry>", "put them after this one").argParser(entryOf).conflicts("before"),
    )
    .option("--before <entry>", "put them before this one", entryOf)
    .action(runListAction(addEntries));
  verb("remove", "Remove entries", "--select env=prod bootstrap").action(
    runListAction((list, entries) => list.filter((entry) => !entries.includes(entry))),
  );
  verb("set", "Replace the run list; '' empties it", "web-1 base 'role[web]'").action(
    runListAction((_, entries) => entries),
  );
}

function runListAction(edit: EditRunList): Action<InsertionPoint> {
  return (words, options) => {
    const entries = runListEntries(requireOperands(words, options, "run-list entry"));
    return changeNodes(words, options, {
      apply: (configuration) => ({
        ...configuration,
        run_list: edit(configuration.run_list, entries, options),
      }),
      describe: ({ run_list: list }) => `run list ${list.join(", ") || "empty"}`,
    });
  };
}

function defineTag(parent: Command): void {
  parent.addHelpText("after", examples("mosa node tag add web-1 canary"));
  const verb = (name: string, description: string, example: string, usage = "<tag...>"): Command =>
    withTarget(subcommand(parent, name, description, `mosa node tag ${name} ${example}`), usage);
  verb("add", "Add tags", "--select 'name=web-*' web").action(tagAction(addTags));
  verb("remove", "Remove tags", "web-1 canary").action(tagAction(removeTags));
  verb("list", "Print tags", "web-1", "").action(listTags);
}

function tagAction(edit: EditTags): Action {
  return (words, options) => {
    const tags = tagsIn(requireOperands(words, options, "tag"));
    return changeNodes(words, options, {
      apply: (configuration) => edit(configuration, tags),
      describe: (configuration) => `tags ${tagsOf(configuration).join(", ") || "none"}`,
    });
  };
}

async function listTags(words: string[], options: TargetOptions): Promise<void> {
  if (operandsOf(words, options).length > 0) throw new UserError("Name one node, or give --select.");
  const client = new NodeClient();
  if (options.select !== undefined) {
    const nodes = await client.select(options.select);
    const byName = Object.fromEntries(nodes.map(({ name, tags }) => [name, tags]));
    return printJsonOrText(options, byName, table(nodes.map(({ name, tags }) => [name, tags.join(", ")])));
  }
  const { tags } = await client.get<NodeStatus>(path`/v1/nodes/${words[0] as string}`);
  if (options.json) printJson(tags);
  else for (const tag of tags) printResult(plainLine(tag));
}

function requireOperands(words: readonly string[], options: TargetOptions, noun: string): readonly string[] {
  const operands = operandsOf(words, options);
  if (operands.length === 0) throw new UserError(`Give at least one ${noun}.`);
  return operands;
}
