import { connect } from "node:net";
import { type Configuration, blankConfiguration } from "../../shared/protocol/nodes/configuration.ts";
import type { Facts } from "../../shared/protocol/snapshot.ts";
import { CONFIGURATIONS, NODES } from "../../shared/store/records/nodes.ts";
import { putPart } from "../../shared/store/records/parts.ts";
import { putFacts } from "../../shared/store/records/snapshots.ts";
import type { RedisStore } from "../../shared/store/redis/redis-store.ts";
import type { Transaction } from "../../shared/store/transaction.ts";
import type { ContentStore } from "../../shared/store/content.ts";
import { until } from "../support/until.ts";

/** Stores a node as if its agent had connected once with these facts. */
export function putNode(
  content: ContentStore,
  transaction: Transaction,
  given: Partial<Configuration> & { name: string },
  facts: Facts,
) {
  const configuration = { ...blankConfiguration(given.name), ...given };
  const nothing = putPart(content, transaction, given.name, []);
  const parts = putFacts(content, transaction, given.name, { facts, owed: [] }, undefined);
  const snapshot = { ...parts, takenAt: 0, probes: nothing, observations: nothing };
  transaction.put(CONFIGURATIONS, given.name, configuration).put(NODES, given.name, { queue: [], snapshot });
  return { configuration, snapshot };
}

/** What Redis was asked to do meanwhile, scripts' own commands included, each as `command key`. */
export async function commandsDuring(store: RedisStore, work: () => Promise<unknown>) {
  // ioredis's own monitor() fails when a command arrives together with its OK.
  const socket = connect(store.redis.options.port!, store.redis.options.host);
  let heard = "";
  socket
    .setEncoding("utf8")
    .on("data", (text) => (heard += text))
    .write("MONITOR\r\n");
  try {
    await until("the monitor has started", () => heard.startsWith("+OK"));
    await work();
    await store.redis.echo("done");
    await until("the monitor has caught up", () => heard.includes('"echo" "done"'));
    return [...heard.matchAll(/^\+[^\]]+\] "(\w+)" "([^"]*)"/gm)].map(
      ([, command, key]) => `${command!.toLowerCase()} ${key}`,
    );
  } finally {
    socket.destroy();
  }
}
