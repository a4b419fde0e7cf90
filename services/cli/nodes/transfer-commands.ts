import type { Command } from "commander";
import type { NodeStatus } from "../../../shared/protocol/api/nodes.ts";
import { readNodeDocument } from "../../../shared/protocol/nodes/node-document.ts";
import { counted } from "../../../shared/protocol/wording.ts";
import { mapConcurrently } from "../../../shared/support/concurrency.ts";
import { type JsonOption, plainLine, printWarning, printJsonOrText } from "../support/output.ts";
import type { TargetOptions } from "./changing.ts";
import { NodeClient, NODE_CONCURRENCY } from "./node-client.ts";
import { folderOf, listNodeFiles, writeNodeFile } from "./node-files.ts";
import { remindOfNextRun, subcommand } from "./subcommand.ts";
import { uploadNodes } from "./upload.ts";

export function defineTransferCommands(node: Command): void {
  subcommand(
    node,
    "download",
    "Write DIR/nodes/NAME.json and DIR/nodes/runtime/NAME.json",
    "mosa node download .",
  )
    .argument("<dir>", "where nodes/ goes")
    .option("--select <selector>", "only the nodes that match")
    .option("--runtime", "also write what the last runs found (the default)", true)
    .option("--no-runtime", "write only configurations")
    .action(download);
  subcommand(
    node,
    "upload",
    "Create and replace nodes from DIR/nodes/NAME.json",
    "mosa node upload ./chef-repo",
  )
    .argument("<dir>", "the directory that holds nodes/")
    .option("--runtime", "also send runtime data")
    .action(upload);
}

async function download(
  directory: string,
  options: TargetOptions & { readonly runtime: boolean },
): Promise<void> {
  const client = new NodeClient();
  const { select, runtime } = options;
  const nodes = await (select === undefined ? client.list<NodeStatus>("/v1/nodes") : client.select(select));
  const view = runtime ? "whole" : "configuration";
  const written = await mapConcurrently(nodes, NODE_CONCURRENCY, async ({ name }) => {
    const fetched = await client.fetchIfExists(name, view);
    if (fetched === undefined) return [];
    const records = readNodeDocument(fetched.document, view, name);
    writeNodeFile(directory, "configuration", records.configuration);
    if (runtime) writeNodeFile(directory, "runtime", records.runtime);
    return [name];
  });
  const names = written.flat();
  const folder = folderOf(directory, "configuration");
  if (select === undefined) warnOfLeftovers(folder, new Set(names));
  printJsonOrText(
    options,
    { nodes: names },
    plainLine(`Wrote ${counted(names.length, "node")} to ${folder}.`),
  );
}

function warnOfLeftovers(folder: string, downloaded: ReadonlySet<string>): void {
  for (const name of listNodeFiles(folder).names.filter((found) => !downloaded.has(found))) {
    printWarning(`${folder}/${name}.json is left as it was: the server lists no such node.`);
  }
}

async function upload(
  directory: string,
  options: JsonOption & { readonly runtime?: boolean },
): Promise<void> {
  const uploaded = await uploadNodes(new NodeClient(), directory, options.runtime ?? false);
  const tally = Object.entries(uploaded).flatMap(([state, { length }]) =>
    length > 0 ? [`${length} ${state}`] : [],
  );
  printJsonOrText(options, uploaded, `Nodes: ${tally.join(", ")}.`);
  if (uploaded.updated.length > 0) remindOfNextRun();
}
