import { hostname } from "node:os";
import type { Command } from "commander";
import { createFactSource } from "../../../shared/host/facts/source.ts";
import { openHost } from "../../../shared/host/host.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import { isNodeName } from "../../../shared/protocol/names.ts";
import { serverUrl } from "../../../shared/support/http-client.ts";
import { createLog, type Log, type LogLevel } from "../../../shared/support/log.ts";
import type { Address } from "../../../shared/support/metrics/port.ts";
import { Agent, type AgentSettings } from "../../agent/agent.ts";
import type { RunListener } from "../../agent/dispatcher.ts";
import { dial } from "../../agent/dial.ts";
import { loadCredential, loadFingerprint } from "../../agent/identity.ts";
import { trimMemoryWhenIdle } from "../../agent/idle-memory.ts";
import { logRuns } from "../../agent/run-log.ts";
import { readTokenFile } from "../fleet/token-file.ts";
import { metricsListenOption } from "../services/address-options.ts";
import { type Register, logLevelOption, serve } from "../services/lifetime.ts";
import { defineOption, factsDirectoryOption } from "../support/fact-options.ts";
import { durationSetting, examples, setting } from "../support/options.ts";
import { printResult } from "../support/output.ts";

interface Options {
  readonly server: string;
  readonly name: string;
  readonly state: string;
  readonly joinTokenFile?: string;
  readonly enrolOnly?: boolean;
  readonly drain: number;
  readonly define?: readonly string[];
  readonly factsDir?: string;
  readonly metricsListen?: Address;
  readonly metricsTextfile?: string;
  readonly logLevel: LogLevel;
}

export function define(command: Command): void {
  command
    .addOption(
      setting(
        "--server <url>",
        "the controller; several, with commas, are tried in order",
      ).makeOptionMandatory(),
    )
    .addOption(setting("--name <name>", "the node's name").default(hostname(), "the host name"))
    .addOption(
      setting("--state <dir>", "where the credential and the journal are kept").default("/var/lib/mosa"),
    )
    .addOption(setting("--join-token-file <file>", "holds the join token; needed only until enrolled"))
    .option("--enrol-only", "enrol if needed, check that the server admits the node, and exit")
    .addOption(durationSetting("--drain <duration>", "how long SIGTERM waits for the current stage", 10))
    .addOption(defineOption())
    .addOption(factsDirectoryOption())
    .addOption(metricsListenOption())
    .addOption(setting("--metrics-textfile <file>", "write metrics to this .prom file, for node_exporter"))
    .addOption(logLevelOption())
    .addHelpText(
      "after",
      examples("mosa agent --server http://127.0.0.1:8470 --name web-1 --join-token-file join.token"),
    )
    .action((options: Options) => (options.enrolOnly ? enrol(agentSettings(options)) : runAgent(options)));
}

async function enrol(settings: AgentSettings): Promise<void> {
  const { name, servers, credential: token, readFingerprint } = settings;
  const [url = ""] = servers;
  (await dial({ url, token, fingerprint: readFingerprint() }, settings)).terminate();
  printResult(`${name} is enrolled at ${url}.`);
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
  return serve(log, async (register) => {
    const host = openHost(options.state);
    await register({ stop: async () => host.close() });
    const { listeners, metricsPort } = await startMetrics(options, log, register);
    const node = { host, metricsPort, collectFacts: () => facts.collect() };
    return register(new Agent(settings, node, log, [logRuns(log), trimMemoryWhenIdle(), ...listeners]));
  });
}

/** Loads the metrics code only if a flag asks for metrics. */
async function startMetrics(
  { state, metricsListen, metricsTextfile }: Options,
  log: Log,
  register: Register,
): Promise<{ listeners: RunListener[]; metricsPort?: number }> {
  if (metricsListen === undefined && metricsTextfile === undefined) return { listeners: [] };
  const { AgentMetrics } = await import("../../agent/metrics.ts");
  const { openMetricsPort } = await import("../../../shared/support/metrics/port.ts");
  const metrics = await AgentMetrics.open(state, metricsTextfile, log);
  const served =
    metricsListen && (await register(openMetricsPort(metricsListen, () => metrics.render(), log)));
  return { listeners: [metrics], metricsPort: served?.port };
}

function agentSettings({ server, name, state, joinTokenFile, drain }: Options): AgentSettings {
  if (!isNodeName(name))
    throw new UserError(`'${name}' is no node name: use letters, digits and _ . : - only.`);
  const readJoinToken = joinTokenFile === undefined ? undefined : () => readTokenFile(joinTokenFile);
  return Object.freeze({
    name,
    servers: server.split(",").map((url) => serverUrl(url.trim())),
    drainMs: drain,
    credential: loadCredential(state, name),
    readJoinToken,
    readFingerprint: () => loadFingerprint(state, readJoinToken),
  });
}
