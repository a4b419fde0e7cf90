import type { Command, Option } from "commander";
import { DAY } from "../../../shared/protocol/duration.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import { LIMITS } from "../../../shared/protocol/limits.ts";
import type { LogLevel } from "../../../shared/support/log.ts";
import { parseRedisUrl } from "../../../shared/store/redis/address.ts";
import type { ControllerSettings } from "../../controller/settings.ts";
import { asCount, asDuration, durationSetting, setting } from "../support/options.ts";
import { asAddress } from "./address-options.ts";
import { logLevelOption } from "./lifetime.ts";
import { addTransportOptions, type TransportOptions, transportSettings } from "./transport-options.ts";

export interface ControllerOptions extends TransportOptions {
  readonly data: string;
  readonly listen: ControllerSettings["listen"];
  readonly heartbeat: number;
  readonly patience: number;
  readonly allowNodeEdits?: boolean;
  readonly staleAfter: number;
  readonly keepRuns: number;
  readonly keepRevisions: number;
  readonly collectEvery: number;
  readonly chefOrganization: string;
  readonly nodeBodyLimit: number;
  readonly publicMetrics?: boolean;
  readonly webhook?: string;
  readonly logLevel: LogLevel;
}

export function addControllerOptions(command: Command): Command {
  command
    .addOption(setting("--data <dir>", "where tokens and keys are kept").makeOptionMandatory())
    .addOption(listenOption())
    .addOption(durationSetting("--heartbeat <duration>", "how often agents are pinged", 15))
    .addOption(durationSetting("--patience <duration>", "how long a run waits for an absent agent", 30))
    .addOption(
      setting("--allow-node-edits", "let nodes change their run list, tags, environment and parameters"),
    )
    .addOption(
      setting("--stale-after <duration>", "how long until an unchecked node is stale")
        .argParser(asDuration)
        .default(DAY, "1d"),
    )
    .addOption(
      setting("--chef-organization <name>", "the organization in Chef clients' URLs").default("mosa"),
    )
    .addOption(setting("--public-metrics", "serve /metrics without a token"))
    .addOption(setting("--webhook <url>", "where halted and finished rollouts are reported"))
    .addOption(
      setting("--node-body-limit <bytes>", "the largest node that may be written")
        .argParser(asCount)
        .default(LIMITS.requestBodyBytes),
    )
    .addOption(
      setting("--keep-runs <count>", "how many runs of each node are kept").argParser(asCount).default(20),
    )
    .addOption(
      setting(
        "--keep-revisions <duration>",
        "how long a revision is kept after the last rollout to or from it",
      )
        .argParser(asDuration)
        .default(30 * DAY, "30d"),
    )
    .addOption(durationSetting("--collect-every <duration>", "how often old data is deleted", 60))
    .addOption(logLevelOption());
  return addTransportOptions(command);
}

export function controllerSettings(options: ControllerOptions, redisUrl: string): ControllerSettings {
  return Object.freeze({
    redis: parseRedisUrl(redisUrl),
    dataDirectory: options.data,
    listen: options.listen,
    transport: transportSettings(options, options.listen.host),
    heartbeatMs: options.heartbeat,
    patienceMs: options.patience,
    allowNodeEdits: options.allowNodeEdits ?? false,
    staleAfterMs: options.staleAfter,
    keepRuns: options.keepRuns,
    keepRevisionsMs: options.keepRevisions,
    collectEveryMs: options.collectEvery,
    chefOrganization: options.chefOrganization,
    nodeBodyBytes: options.nodeBodyLimit,
    publicMetrics: options.publicMetrics ?? false,
    webhook: checkedWebhook(options.webhook),
  });
}

function listenOption(): Option {
  return setting("--listen <host:port>", "the address to serve at; port 0 takes a free one")
    .argParser(asAddress)
    .default({ host: "127.0.0.1", port: 8470 }, "127.0.0.1:8470");
}

/** The message leaves the address out, since it often holds a key. */
function checkedWebhook(text: string | undefined): string | undefined {
  if (!text) return undefined;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && url.username + url.password === "") return text;
  throw new UserError("--webhook must be an http or https URL with no user name or password.");
}
