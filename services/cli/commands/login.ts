import { rmSync } from "node:fs";
import { type Command, InvalidArgumentError, Option } from "commander";
import type { WhoAmI } from "../../../shared/protocol/api/access.ts";
import type { Hash } from "../../../shared/protocol/hash.ts";
import { KIB } from "../../../shared/protocol/limits.ts";
import { serverUrl } from "../../../shared/support/http-client.ts";
import { isLoopback } from "../../../shared/support/loopback.ts";
import { readHiddenInput } from "../access/hidden-input.ts";
import { describeRole } from "../access/token-output.ts";
import { Client } from "../fleet/client.ts";
import { endpointFor } from "../fleet/endpoint.ts";
import { loginFile, saveLogin } from "../fleet/saved-login.ts";
import { checkedToken, readTokenFile } from "../fleet/token-file.ts";
import { examples, jsonOption } from "../support/options.ts";
import { plainLine, printJson, printResult, printWarning } from "../support/output.ts";

interface Options {
  readonly tokenFile?: string;
  readonly fingerprint?: Hash;
  readonly forget?: boolean;
  readonly json?: boolean;
}

export function define(command: Command): void {
  command
    .argument("[url]", "the server (default: MOSA_URL, else the one on this machine)")
    .option("--token-file <file>", "holds the token (default: it is read from stdin)")
    .option("--fingerprint <hex>", "of the server's authority, for a token that carries none", asFingerprint)
    .addOption(
      new Option("--forget", "remove what was saved").conflicts(["tokenFile", "fingerprint", "json"]),
    )
    .addOption(jsonOption())
    .addHelpText("after", examples("mosa login https://mosa.example.com:8470 --token-file admin.token"))
    .action((url: string | undefined, options: Options) =>
      options.forget ? forget() : login(url ?? process.env.MOSA_URL, options),
    );
}

async function login(given: string | undefined, { tokenFile, fingerprint, json }: Options): Promise<void> {
  const address = given ? serverUrl(given) : undefined;
  const token =
    tokenFile === undefined
      ? checkedToken((await readHiddenInput("Token", KIB)).toString(), "stdin")
      : readTokenFile(tokenFile);
  const endpoint = endpointFor(address, token, fingerprint);
  const me = await new Client(endpoint).get<WhoAmI>("/v1/whoami");
  saveLogin(endpoint);

  const { url } = endpoint;
  if (url.startsWith("http:") && !isLoopback(new URL(url).hostname))
    printWarning(`The token is sent to ${url} in the clear.`);
  if (process.env.MOSA_TOKEN) printWarning("MOSA_TOKEN is set, and overrides the saved token.");
  if (json) printJson({ ...me, url, fingerprint: endpoint.fingerprint ?? null, file: loginFile() });
  else
    printResult(
      plainLine(`Logged in to ${url} as '${me.name}', ${describeRole(me)}. Saved in ${loginFile()}.`),
    );
}

function forget(): void {
  rmSync(loginFile(), { force: true });
  printResult("No login is saved now. The token stays valid until 'mosa token revoke'.");
}

function asFingerprint(text: string): Hash {
  const hex = text.trim().replaceAll(":", "").toLowerCase();
  if (!/^[0-9a-f]{64}$/.test(hex))
    throw new InvalidArgumentError(
      "Write the 64 hex digits of the file 'fingerprint' in the server's data directory.",
    );
  return hex;
}
