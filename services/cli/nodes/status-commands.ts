import { type Command, Option } from "commander";
import type { ForgetBody, Forgotten, NodeStatus, NodeDetails } from "../../../shared/protocol/api/nodes.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import { NODE_STATES, type NodeState } from "../../../shared/protocol/nodes/node-state.ts";
import { Client, path } from "../fleet/client.ts";
import { renderForgetting, renderLeftBehind } from "../render/left-behind.ts";
import {
  type JsonOption,
  painterFor,
  printJsonOrText,
  printProgress,
  table,
  toSeconds,
} from "../support/output.ts";
import type { TargetOptions } from "./changing.ts";
import { asNodeName, subcommand } from "./subcommand.ts";

const SHORT_REVISION = 12;

export function defineStatusCommands(node: Command): void {
  subcommand(
    node,
    "list",
    "List nodes, and how each is doing",
    "mosa node list --select 'name=web-*' --state failing",
  )
    .option("--select <selector>", "only the nodes that match, such as tag=web,env=prod")
    .addOption(new Option("--state <state>", "only the nodes in this state").choices(NODE_STATES))
    .action(list);
  verb(
    node,
    "status",
    "Show a node's connection, last run, queue, lock and what is left behind",
    "web-1",
  ).action(status);
  verb(node, "forget", "Leave on a node for good what its policy no longer declares", "web-1 /etc/app.conf")
    .argument("[things...]", "paths, names or declarations; with none, what is left behind is only listed")
    .option("--all", "forget all that is left behind")
    .action(forget);
}

export function defineLockAndRevokeCommands(node: Command): void {
  verb(node, "lock", "Prevent runs on a node", "db-1 --reason 'replacing a disk'")
    .requiredOption("--reason <text>", "why, for whoever finds it locked")
    .action(lock);
  verb(node, "unlock", "Allow runs on a node again", "db-1").action(unlock);
  verb(node, "revoke", "Revoke an agent's credential, and keep its node", "web-1").action(revoke);
}

function verb(node: Command, name: string, description: string, example: string): Command {
  return subcommand(node, name, description, `mosa node ${name} ${example}`).argument(
    "<node>",
    "its name",
    asNodeName,
  );
}

async function list(options: TargetOptions & { readonly state?: NodeState }): Promise<void> {
  const nodes = await new Client().list<NodeStatus>("/v1/nodes", {
    select: options.select,
    state: options.state,
  });
  if (nodes.length === 0 && !options.json) return printProgress("No nodes.");
  const rows = nodes.map((node) => [
    node.name,
    node.environment,
    node.state,
    node.connected ? "yes" : "no",
    node.revision?.slice(0, SHORT_REVISION) ?? "-",
    node.lastRun ? `${node.lastRun.state} ${toSeconds(node.lastRun.endedAt)}` : "-",
    node.tags.join(","),
  ]);
  printJsonOrText(
    options,
    nodes,
    table([["NAME", "ENV", "STATE", "CONNECTED", "REVISION", "LAST RUN", "TAGS"], ...rows]),
  );
}

async function status(name: string, options: JsonOption): Promise<void> {
  const node = await new Client().get<NodeDetails>(path`/v1/nodes/${name}`);
  const { lastRun, lock: held } = node;
  const properties = {
    environment: node.environment,
    tags: node.tags.join(", "),
    agent: node.connected ? `connected, version ${node.agentVersion}` : "not connected",
    revision: node.revision,
    "last run": lastRun && `${lastRun.id}, ${lastRun.state} at ${lastRun.endedAt}`,
    checked: node.checkedAt,
    queue: node.queue.join(", "),
    locked: held && `by ${held.by} at ${held.at}: ${held.reason}`,
    ledger: node.lostLedger && `${node.lostLedger}, so nothing from before then is taken back`,
  };
  const rows = Object.entries(properties).flatMap(([label, value]) => (value ? [[`  ${label}`, value]] : []));
  const leftBehind = renderLeftBehind(node.leftBehind ?? [], painterFor(process.stdout));
  printJsonOrText(
    options,
    node,
    [`${name}: ${node.state}\n${table(rows)}`, leftBehind].filter(Boolean).join("\n\n"),
  );
}

async function forget(
  name: string,
  things: string[],
  options: JsonOption & { readonly all?: true },
): Promise<void> {
  const { all } = options;
  if (all && things.length > 0) throw new UserError("Name what to forget, or pass --all, but not both.");
  const client = new Client();
  const isAsked = all ?? things.length > 0;
  const result: Forgotten = isAsked
    ? await client.post(path`/v1/nodes/${name}/forget`, (all ? { all } : { things }) satisfies ForgetBody)
    : {
        forgotten: [],
        leftBehind: (await client.get<NodeDetails>(path`/v1/nodes/${name}`)).leftBehind ?? [],
      };
  printJsonOrText(options, result, renderForgetting(result, isAsked, painterFor(process.stdout)));
}

async function lock(name: string, options: JsonOption & { readonly reason: string }): Promise<void> {
  const body = { reason: options.reason };
  const node = await new Client().send<NodeStatus>({
    method: "PUT",
    path: path`/v1/nodes/${name}/lock`,
    body,
  });
  printJsonOrText(options, node, `Locked ${name}. No run starts on it until 'mosa node unlock ${name}'.`);
  const [first] = node.queue;
  if (first !== undefined)
    printProgress(`Run ${first} may be under way still; 'mosa runs cancel ${first}' stops it.`);
}

async function unlock(name: string, options: JsonOption): Promise<void> {
  const node = await new Client().send<NodeStatus>({ method: "DELETE", path: path`/v1/nodes/${name}/lock` });
  printJsonOrText(options, node, `Unlocked ${name}.`);
}

async function revoke(name: string, options: JsonOption): Promise<void> {
  const node = await new Client().post<NodeStatus>(path`/v1/nodes/${name}/revoke`);
  printJsonOrText(
    options,
    node,
    `Revoked the agent of ${name}. To enrol another: mosa token create --role join --node ${name}`,
  );
}
