import { createPublicKey } from "node:crypto";
import { type Command, Option } from "commander";
import type { CreatedToken, CreateTokenBody, TokenView } from "../../../shared/protocol/api/access.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import { serverUrl } from "../../../shared/support/http-client.ts";
import { readPrivateFile } from "../../../shared/support/private-file.ts";
import { ROLES } from "../../../shared/store/records/tokens.ts";
import { asEnvironmentName, asTokenName } from "../access/names.ts";
import { installLine } from "../access/install-line.ts";
import type { RecoverOptions } from "../access/recover.ts";
import { printCreatedToken, tokenTable } from "../access/token-output.ts";
import { Client, path } from "../fleet/client.ts";
import { asCount, asDuration, examples, jsonOption, setting } from "../support/options.ts";
import { type JsonOption, plainLine, printJson, printResult } from "../support/output.ts";

interface CreateOptions extends JsonOption {
  readonly name?: string;
  readonly role?: CreateTokenBody["role"];
  readonly env?: string[];
  readonly expires?: number;
  readonly node?: string;
  readonly tag?: string[];
  readonly uses?: number;
  readonly url?: string;
  readonly installLine?: boolean;
  readonly chefKey?: string;
}

export function define(command: Command): void {
  command.addHelpText("after", examples("mosa token create --name alice --role operator"));
  defineCreate(command.command("create"));
  command
    .command("list")
    .description("List tokens and Chef keys")
    .addOption(jsonOption())
    .addHelpText("after", examples("mosa token list"))
    .action(list);
  command
    .command("revoke <name>")
    .description("Revoke a token or a Chef key. Nodes that used a join token stay enrolled")
    .addOption(jsonOption())
    .addHelpText("after", examples("mosa token revoke alice"))
    .action(revoke);
  command
    .command("recover")
    .description("On the server, write a new admin token to its data directory")
    .addOption(setting("--data <dir>", "the running server's data directory").makeOptionMandatory())
    .addOption(setting("--redis <url>", "the fleet's Redis, unless it is the server's private one"))
    .addOption(jsonOption())
    .addHelpText("after", examples("mosa token recover --data /var/lib/mosa-server"))
    .action(async (options: RecoverOptions) => (await import("../access/recover.ts")).recover(options));
}

function defineCreate(command: Command): void {
  command
    .description("Create a token and print it, or register a Chef client's key")
    .option("--name <name>", "its name in lists and the audit log (default: a random one)", asTokenName)
    .addOption(
      new Option(
        "--role <role>",
        "what it may do; join enrols agents, and node is for a node's own Chef key",
      ).choices([...ROLES, "join", "node"]),
    )
    .option(
      "--env <name>",
      "limit it to these environments; for join, the one that its nodes go in",
      (text, earlier?: string[]) => asNames(text, earlier).map(asEnvironmentName),
    )
    .option(
      "--expires <duration>",
      "how long it lasts (default: 7d for a join token, else for ever)",
      asDuration,
    )
    .option("--node <pattern>", "join: the name, or a glob for the names, that may enrol")
    .option("--tag <tag>", "join: tags to give each node", asNames)
    .option("--uses <count>", "join: how many nodes may enrol", asCount)
    .option(
      "--url <url>",
      "the server's address for the token's holder (default: the one you use)",
      serverUrl,
    )
    .addOption(
      new Option(
        "--install-line",
        "join: print the line that installs the agent, in place of the token",
      ).conflicts("json"),
    )
    .option(
      "--chef-key <file>",
      "a Chef client's RSA key (default role: node if --name is a node's, else operator)",
    )
    .addOption(jsonOption())
    .addHelpText(
      "after",
      examples(
        "mosa token create --name ci --role operator --env staging --expires 90d",
        "mosa token create --role join --node 'web-*' --env prod --tag web --uses 10 > join.token",
        "mosa token create --role join --uses 1 --install-line | ssh root@web-1 sh",
        "mosa token create --chef-key alice.pem --name alice",
      ),
    )
    .action(create);
}

async function create(options: CreateOptions): Promise<void> {
  const { name, role, env: environments, expires: expiresInMs, node, tag: tags, uses } = options;
  if (options.installLine && role !== "join") throw new UserError("--install-line needs --role join.");
  const chefKey = options.chefKey === undefined ? undefined : publicKeyIn(options.chefKey);
  const body: CreateTokenBody = { name, role, environments, expiresInMs, node, tags, uses, chefKey };
  const client = new Client();
  const created = await client.post<CreatedToken>("/v1/tokens", body);
  const { url = client.endpoint.url } = options;
  if (!options.json) return printCreatedToken(created, url, options.installLine ? "install-line" : "token");
  printJson({
    ...created,
    installLine: role === "join" && created.token ? installLine(url, created.token) : null,
  });
}

async function list({ json }: JsonOption): Promise<void> {
  const tokens = await new Client().list<TokenView>("/v1/tokens");
  if (json) printJson(tokens);
  else printResult(tokenTable(tokens));
}

async function revoke(name: string, { json }: JsonOption): Promise<void> {
  const revoked = await new Client().send<TokenView>({ method: "DELETE", path: path`/v1/tokens/${name}` });
  if (json) printJson(revoked);
  else printResult(plainLine(`Revoked '${revoked.name}'.`));
}

/** For a flag that may be repeated, or hold several names with commas. */
function asNames(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, ...text.split(",").map((name) => name.trim())];
}

function publicKeyIn(file: string): string {
  const pem = readPrivateFile(file);
  if (pem === undefined) throw new UserError(`Cannot read a key from ${file}: there is no such file.`);
  try {
    return createPublicKey(pem.trim()).export({ type: "spki", format: "pem" }).toString();
  } catch {
    throw new UserError(`${file} holds no key in PEM form, or one that is encrypted.`);
  }
}
