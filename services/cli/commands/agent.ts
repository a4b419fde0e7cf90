import { hostname } from "node:os";
import type { Command } from "commander";
import { createFactSource } from "../../../shared/host/facts/source.ts";
import { openHost } from "../../../shared/host/host.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import { isNodeName } from "../../../shared/protocol/names.ts";
import { serverUrl } from "../../../shared/service/http-client.ts";
import { createLog, type LogLevel } from "../../../shared/service/log.ts";
import { Agent, type AgentSettings } from "../../agent/agent.ts";
import { loadCredential } from "../../agent/identity.ts";
import { logWork } from "../../agent/work-log.ts";
import { readTokenFile } from "../fleet/token-file.ts";
import { logLevelOption, serve } from "../services/lifetime.ts";
import { defineOption, factsDirectoryOption } from "../support/fact-options.ts";
import { durationSetting, examples, setting } from "../support/options.ts";

interface Options {
  readonly server: string;
  readonly name: string;
  readonly state: string;
  readonly joinTokenFile?: string;
  readonly drain: number;
  readonly define?: readonly string[];
  readonly factsDir?: string;
  readonly logLevel: LogLevel;
}

export function define(command: Command): void {
  command
    .addOption(
      setting(
        "--server <url>",
        "the controller; several, with commas, are tried in turn",
      ).makeOptionMandatory(),
    )
    .addOption(setting("--name <name>", "the node's name").default(hostname(), "the host name"))
    .addOption(
      setting("--state <dir>", "where the credential and the journal are kept").default("/var/lib/mosa"),
    )
    .addOption(setting("--join-token-file <file>", "holds the token to enrol with; read only until enrolled"))
    .addOption(durationSetting("--drain <duration>", "how long SIGTERM waits for the stage at hand", 10))
    .addOption(defineOption())
    .addOption(factsDirectoryOption())
    .addOption(logLevelOption())
    .addHelpText(
      "after",
      examples("mosa agent --server http://127.0.0.1:8470 --name web-1 --join-token-file join.token"),
    )
    .action(runAgent);
}

function runAgent(options: Options): Promise<void> {
  const settings = agentSettings(options);
  const log = createLog("agent", options.logLevel).child({ node: options.name });
  const facts = createFactSource({
    customDirectory: options.factsDir,
    classes: options.define ?? [],
    onWarning: (message) => log.warn(message),
  });
  process.on("SIGHUP", () => facts.reset());
  return serve(log, async (keep) => {
    const host = openHost(options.state);
    await keep({ stop: async () => host.close() });
    return keep(new Agent(settings, { host, collectFacts: () => facts.collect() }, log, logWork(log)));
  });
}

function agentSettings({ server, name, state, joinTokenFile, drain }: Options): AgentSettings {
  if (!isNodeName(name))
    throw new UserError(`'${name}' is no node name: use letters, digits and _ . : - only.`);
  return Object.freeze({
    name,
    servers: server.split(",").map((url) => serverUrl(url.trim())),
    drainMs: drain,
    credential: loadCredential(state, name),
    readJoinToken: joinTokenFile === undefined ? undefined : () => readTokenFile(joinTokenFile),
  });
}
