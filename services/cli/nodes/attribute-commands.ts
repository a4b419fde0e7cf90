import type { Command } from "commander";
import { UserError } from "../../../shared/protocol/errors.ts";
import { type Json, valueAt } from "../../../shared/protocol/json.ts";
import { pathOfKey, valueOfText, withValue } from "./attribute-edits.ts";
import { type NodeChange, changeNodes, operandsOf, type TargetOptions, withTarget } from "./changing.ts";
import { subcommand } from "./subcommand.ts";

export function defineAttributeCommands(node: Command): void {
  const examples = ["mosa node set web-1 nginx.port 8080", "mosa node set --select tag=new env prod"];
  withTarget(
    subcommand(node, "set", "Set an attribute, a class parameter or the environment", ...examples),
    "<key> <value>",
  )
    .option("--string", "keep the value as text, even if it reads as JSON")
    .action(set);
  withTarget(
    subcommand(node, "unset", "Remove what 'set' sets", "mosa node unset web-1 nginx.port"),
    "<key>",
  ).action(unset);
}

function set(words: string[], options: TargetOptions & { readonly string?: boolean }): Promise<void> {
  const [key, text, ...more] = operandsOf(words, options);
  if (key === undefined || text === undefined || more.length > 0) {
    throw new UserError("Give one key and one value, as in: mosa node set web-1 nginx.port 8080");
  }
  const path = pathOfKey(key);
  const isText = options.string || path[0] !== "normal";
  return changeNodes(words, options, changeTo(path, isText ? text : valueOfText(text)));
}

function unset(words: string[], options: TargetOptions): Promise<void> {
  const [key, ...more] = operandsOf(words, options);
  if (key === undefined || more.length > 0)
    throw new UserError("Give one key, as in: mosa node unset web-1 nginx.port");
  return changeNodes(words, options, changeTo(pathOfKey(key), undefined));
}

function changeTo(path: readonly string[], value: Json | undefined): NodeChange {
  const key = path.join(".");
  return {
    apply: (configuration) => withValue(configuration, path, value),
    describe: (configuration) => `${key} is ${JSON.stringify(valueAt(configuration, key)) ?? "not set"}`,
  };
}
