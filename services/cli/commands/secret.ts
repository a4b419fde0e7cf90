import { isUtf8 } from "node:buffer";
import { type Command, Option } from "commander";
import type {
  RotatedKey,
  SecretSet,
  SecretView,
  SetSecretBody,
} from "../../../shared/protocol/api/secrets.ts";
import { DEFAULT_ENVIRONMENT } from "../../../shared/protocol/nodes/configuration.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import { KIB, LIMITS } from "../../../shared/protocol/limits.ts";
import { counted } from "../../../shared/protocol/wording.ts";
import { readHiddenInput } from "../access/hidden-input.ts";
import { asEnvironmentName, asSecretName } from "../access/names.ts";
import { Client, path } from "../fleet/client.ts";
import { examples, jsonOption } from "../support/options.ts";
import { plainLine, printJson, printResult, printWarning, table } from "../support/output.ts";

interface Options {
  readonly env: string;
  readonly json?: boolean;
}

export function define(command: Command): void {
  command.addHelpText("after", examples("mosa secret set db-password --env prod < password.txt"));
  inEnvironment(command.command("set"))
    .description("Set a secret to what stdin holds. Nodes get the value with the next rollout")
    .argument("<name>", "as given to secret() in manifests", asSecretName)
    .option(
      "--select <selector>",
      "the nodes that may have it, by name and tag (default: as before, else all)",
    )
    .option("--raw", "keep the line break at the end of a one-line value")
    .addHelpText("after", examples("openssl rand -hex 16 | mosa secret set db-password --select tag=db"))
    .action(set);
  inEnvironment(command.command("list"))
    .description("List secrets, without their values")
    .addOption(new Option("--all", "of every environment").conflicts("env"))
    .addHelpText("after", examples("mosa secret list --env prod"))
    .action(list);
  inEnvironment(command.command("delete"))
    .description("Delete every version of a secret. Runs that use it fail from then on")
    .argument("<name>", "the secret", asSecretName)
    .addHelpText("after", examples("mosa secret delete db-password --env prod"))
    .action(remove);
  command
    .command("rotate-key")
    .description("Encrypt all secrets with a new key")
    .option("--lost", "continue although the current key is lost, and with it the values")
    .addOption(jsonOption())
    .addHelpText("after", examples("mosa secret rotate-key"))
    .action(rotateKey);
}

function inEnvironment(command: Command): Command {
  return command
    .option("--env <name>", "the environment", asEnvironmentName, DEFAULT_ENVIRONMENT)
    .addOption(jsonOption());
}

async function set(
  name: string,
  { env, json, select, raw }: Options & { select?: string; raw?: boolean },
): Promise<void> {
  const client = new Client();
  const body: SetSecretBody = { value: await readValue(name, raw), select };
  const secret = await client.send<SecretSet>({
    method: "PUT",
    path: path`/v1/secrets/${env}/${name}`,
    body,
  });
  if (json) return printJson(secret);
  const state = `'${name}' in '${env}' is ${secret.newVersion ? "now" : "still"} at version ${secret.version}`;
  const next = secret.newVersion ? " Nodes get it with the next rollout." : "";
  printResult(plainLine(`The secret ${state}, for ${secret.select ?? "all nodes"}.${next}`));
}

async function readValue(name: string, raw = false): Promise<string> {
  const bytes = await readHiddenInput(`Value of ${name}`, LIMITS.secretBytes);
  if (bytes.length > LIMITS.secretBytes)
    throw new UserError(`The secret is over the limit of ${LIMITS.secretBytes / KIB} KiB.`);
  if (!isUtf8(bytes)) throw new UserError("A secret must be UTF-8 text. Encode a binary one with base64.");
  // A password from `echo` or an editor ends in a line break that is not part of it. A PEM key needs its last one.
  const text = bytes.toString();
  return raw ? text : (/^\uFEFF?([^\r\n]*)(?:\r?\n)?$/.exec(text)?.[1] ?? text);
}

async function list({ env, all, json }: Options & { all?: boolean }): Promise<void> {
  const secrets = await new Client().list<SecretView>("/v1/secrets", { environment: all ? undefined : env });
  if (json) return printJson(secrets);
  if (secrets.length === 0) return printResult(all ? "No secrets." : plainLine(`No secrets in '${env}'.`));
  const rows = secrets.map(({ name, environment, version, select, updatedAt, updatedBy }) => [
    name,
    environment,
    String(version),
    select ?? "all",
    updatedAt,
    updatedBy,
  ]);
  printResult(table([["NAME", "ENV", "VERSION", "NODES", "UPDATED", "BY"], ...rows]));
}

async function remove(name: string, { env, json }: Options): Promise<void> {
  const secret = await new Client().send<SecretView>({
    method: "DELETE",
    path: path`/v1/secrets/${env}/${name}`,
  });
  if (json) printJson(secret);
  else
    printResult(
      plainLine(`Deleted the secret '${name}' from '${env}'. Files on nodes that hold it stay as they are.`),
    );
}

async function rotateKey({ lost, json }: { lost?: boolean; json?: boolean }): Promise<void> {
  const rotated = await new Client().post<RotatedKey>("/v1/secrets/rotate-key", { lost });
  if (json) return printJson(rotated);
  printResult(plainLine(`Encrypted ${counted(rotated.values, "value")} with the new key ${rotated.key}.`));
  if (rotated.unreadable.length > 0)
    printWarning(`No key opens these, so set them again: ${rotated.unreadable.join(", ")}.`);
}
