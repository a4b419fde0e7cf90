import type { Command } from "commander";
import { DEFAULT_ENVIRONMENT } from "../../../shared/protocol/nodes/configuration.ts";
import { asEnvironmentName } from "../access/names.ts";
import { asList } from "../support/options.ts";

/** Adds the policy argument and the flags that select nodes, which previews and rollouts share. */
export function withPolicyAndTargets(command: Command): Command {
  return command
    .argument("<dir>", "the policy's directory")
    .option("--env <name>", "the environment whose nodes it is for", asEnvironmentName, DEFAULT_ENVIRONMENT)
    .option("--select <selector>", "only the nodes that match, such as name=web-*,tag!=db")
    .option("--exclude <nodes>", "leave out a name, a glob or a selector's nodes; may be repeated", asList);
}
