import type { Command } from "commander";
import { UserError } from "../../../shared/protocol/errors.ts";
import {
  NodeDocumentError,
  nodePath,
  readNodeDocument,
} from "../../../shared/protocol/nodes/node-document.ts";
import { asList } from "../support/options.ts";
import { type JsonOption, printJson, printResult, printJsonOrText } from "../support/output.ts";
import { confirm, hasTerminal } from "../support/prompt.ts";
import { editNode } from "./editing.ts";
import { runListEntries, tagsIn } from "./list-edits.ts";
import { NodeClient } from "./node-client.ts";
import { asNodeName, remindOfNextRun, subcommand } from "./subcommand.ts";

interface CreateOptions extends JsonOption {
  readonly env?: string;
  readonly runList?: readonly string[];
  readonly tag?: readonly string[];
}

interface ViewOptions extends JsonOption {
  readonly runtime?: boolean;
}

export function defineDocumentCommands(node: Command): void {
  const verb = (name: string, description: string, example: string): Command =>
    subcommand(node, name, description, `mosa node ${name} ${example}`).argument(
      "<node>",
      "its name",
      asNodeName,
    );
  verb(
    "create",
    "Configure a node before its agent enrols",
    "web-1 --env prod --run-list 'role[web]' --tag web",
  )
    .option("--env <environment>", "its environment (default: _default)")
    .option("--run-list <entries>", "its run list, joined by commas", asList)
    .option("--tag <tag>", "a tag; repeat it for several", asList)
    .action(create);
  verb("show", "Print a node's configuration", "web-1 --runtime")
    .option("--runtime", "the whole node, with what its last run found")
    .action(show);
  verb("edit", "Change a node's configuration in $EDITOR", "web-1")
    .option("--runtime", "the whole node, with what its last run found")
    .action(edit);
  verb("delete", "Remove a node, its runs and its credentials", "web-1")
    .option("-y, --yes", "do not ask on a terminal")
    .action(remove);
}

async function create(name: string, options: CreateOptions): Promise<void> {
  const { env, runList = [], tag } = options;
  const document = {
    ...(env === undefined ? {} : { chef_environment: env }),
    run_list: runListEntries(runList),
    normal: { ...(tag && { tags: [...new Set(tagsIn(tag))] }) },
  };
  try {
    const { configuration } = readNodeDocument(document, "configuration", name);
    await new NodeClient().post(nodePath(name, "configuration"), configuration);
    printJsonOrText(
      options,
      configuration,
      `Created ${name}. To let its agent enrol: mosa token create --role join --node ${name}`,
    );
  } catch (error) {
    throw error instanceof NodeDocumentError ? new UserError(error.explanation) : error;
  }
}

async function show(name: string, { runtime, json }: ViewOptions): Promise<void> {
  const { document } = await new NodeClient().fetch(name, runtime ? "whole" : "configuration");
  if (json) printJson(document);
  else printResult((await import("./as-yaml.ts")).asYaml(document));
}

async function edit(name: string, options: ViewOptions): Promise<void> {
  const { document, changed } = await editNode(
    new NodeClient(),
    name,
    options.runtime ? "whole" : "configuration",
  );
  printJsonOrText(options, document, changed ? `Saved ${name}.` : `${name} is unchanged.`);
  if (changed) remindOfNextRun();
}

async function remove(name: string, options: JsonOption & { readonly yes?: boolean }): Promise<void> {
  const client = new NodeClient();
  if (!options.yes && hasTerminal() && !(await confirm(`Delete ${name}, with its runs and credentials?`))) {
    throw new UserError("Nothing was deleted.");
  }
  printJsonOrText(options, await client.remove(await client.fetch(name, "whole")), `Deleted ${name}.`);
}
