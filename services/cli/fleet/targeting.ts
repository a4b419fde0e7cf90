import type { Command } from "commander";
import type { Pushed, RevisionView } from "../../../shared/protocol/api/revisions.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import { DEFAULT_ENVIRONMENT } from "../../../shared/protocol/nodes/configuration.ts";
import { asEnvironmentName } from "../access/names.ts";
import { asList } from "../support/options.ts";
import { printWarning } from "../support/output.ts";
import { type Client, path } from "./client.ts";
import { pushPolicy } from "./push.ts";

export interface PolicyOptions {
  readonly env?: string;
  readonly revision?: string;
}

/** Adds the arguments that name a policy and select nodes, which previews and rollouts share. */
export function withPolicyAndTargets(command: Command): Command {
  return withTargets(
    command
      .argument("[dir]", "the policy's directory")
      .option("--revision <id>", "a stored revision, in place of a directory")
      .option(
        "--env <name>",
        `the environment whose nodes it is for (default: ${DEFAULT_ENVIRONMENT}, or the revision's)`,
        asEnvironmentName,
      ),
  );
}

export function withTargets(command: Command): Command {
  return command
    .option("--select <selector>", "only the nodes that match, such as name=web-*,tag!=db")
    .option("--exclude <nodes>", "leave out a name, a glob or a selector's nodes; may be repeated", asList);
}

/** Pushes the directory, or looks up the revision that is named in its place. */
export async function chooseRevision(
  client: Client,
  directory: string | undefined,
  { env, revision }: PolicyOptions,
): Promise<Pushed> {
  if (directory !== undefined && revision !== undefined)
    throw new UserError("Give a directory or --revision, not both.");
  if (directory !== undefined) return pushPolicy(client, directory, env);
  if (revision === undefined)
    throw new UserError("Name the policy's directory, or a stored revision with --revision.");

  const stored = await client.get<RevisionView>(path`/v1/revisions/${revision}`);
  const { id, commit, environment, outdatedSecrets } = stored;
  if (env !== undefined && env !== environment) {
    throw new UserError(
      `Revision ${revision} is for the environment '${environment}'. 'mosa promote' takes a policy to another.`,
    );
  }
  if (stored.expiresAt !== null)
    printWarning(`Only a previewer has pushed revision ${revision}, and its commit is that token's claim.`);
  if (outdatedSecrets.length > 0) {
    printWarning(
      `Revision ${revision} pins secrets that have changed since: ${outdatedSecrets.join(", ")}. For their present values, export it and push the directory.`,
    );
  }
  return { revision: id, commit };
}
