import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { causeOf, explained, isMissing } from "../../../shared/host/files/errors.ts";
import type { Configuration, Runtime } from "../../../shared/protocol/nodes/configuration.ts";
import { codeOf, UserError } from "../../../shared/protocol/errors.ts";
import type { JsonObject } from "../../../shared/protocol/json.ts";
import {
  NodeDocumentError,
  type NodeRecords,
  readNodeDocument,
  RUNTIME_KEYS,
} from "../../../shared/protocol/nodes/node-document.ts";
import { parseNodeJson } from "../../../shared/protocol/nodes/node-json.ts";
import { plain, printWarning } from "../support/output.ts";

/** A node as read from its files. Without `runtime`, an upload leaves the server's runtime data unchanged. */
export interface StoredNode {
  readonly file: string;
  readonly configuration: Configuration;
  readonly runtime?: Runtime;
}

export interface StoredNodes {
  readonly nodes: readonly StoredNode[];
  /** Each names a file. */
  readonly problems: readonly string[];
}

type RecordKind = "configuration" | "runtime";

export function folderOf(directory: string, kind: RecordKind): string {
  return kind === "runtime" ? join(directory, "nodes", "runtime") : join(directory, "nodes");
}

export function nodeFileText(document: JsonObject): string {
  return `${plain(JSON.stringify(document, null, 2))}\n`;
}

/** Writes a temporary file and renames it, so that an interrupted download leaves no partial file. */
export function writeNodeFile(directory: string, kind: RecordKind, document: Configuration | Runtime): void {
  const file = join(folderOf(directory, kind), `${document.name}.json`);
  const draft = join(dirname(file), `.download-${process.pid}`);
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(draft, nodeFileText(document));
    renameSync(draft, file);
  } catch (error) {
    throw explained(error, `write ${file}`);
  }
}

/** The names of the nodes that have a file in a folder, and the files in formats that are not read. */
export function listNodeFiles(folder: string): { names: string[]; others: string[] } {
  try {
    // `._NAME.json` is what macOS leaves beside a file on a foreign disk.
    const files = readdirSync(folder)
      .filter((file) => !file.startsWith("._"))
      .sort();
    return {
      names: files.filter((file) => file.endsWith(".json")).map((file) => file.slice(0, -".json".length)),
      others: files.filter((file) => /\.(?:rb|ya?ml|JSON)$/.test(file)),
    };
  } catch (error) {
    if (isMissing(error)) return { names: [], others: [] };
    throw explained(error, `read ${folder}`);
  }
}

/** Reads every file, so that all problems are found at once. */
export function readNodeFiles(directory: string, withRuntime: boolean): StoredNodes {
  const [folder, runtimeFolder] = [folderOf(directory, "configuration"), folderOf(directory, "runtime")];
  const { names, others } = listNodeFiles(folder);
  for (const file of others)
    printWarning(`${join(folder, file)} is left out: only NAME.json files are read.`);
  if (names.length === 0) throw new UserError(`There is no NAME.json file in ${folder}.`);

  const problems: string[] = [];
  const nodes = new Map<string, StoredNode>();
  for (const name of names) {
    const file = join(folder, `${name}.json`);
    const read = readNodeFile(file, "whole", name);
    if (typeof read === "string") problems.push(read);
    else
      nodes.set(name, {
        file,
        configuration: read.configuration,
        runtime: withRuntime && read.hasRuntime ? read.runtime : undefined,
      });
  }
  const configured = new Set(names);
  for (const name of withRuntime ? listNodeFiles(runtimeFolder).names : []) {
    const file = join(runtimeFolder, `${name}.json`);
    const read = configured.has(name)
      ? readNodeFile(file, "runtime", name)
      : `${file}: ${folder} has no ${name}.json to go with it.`;
    const node = nodes.get(name);
    if (typeof read === "string") problems.push(read);
    else if (node) nodes.set(name, { ...node, runtime: read.runtime });
  }
  return { nodes: [...nodes.values()], problems };
}

/** Its records, or what is wrong with it. */
function readNodeFile(
  file: string,
  view: "whole" | "runtime",
  name: string,
): (NodeRecords & { hasRuntime: boolean }) | string {
  try {
    const document = parseNodeJson(readFileSync(file));
    const records = readNodeDocument(document, view, name);
    return { ...records, hasRuntime: RUNTIME_KEYS.some((key) => Object.hasOwn(document as JsonObject, key)) };
  } catch (error) {
    if (error instanceof NodeDocumentError) return `${file}: ${error.explanation}`;
    if (codeOf(error) === undefined) throw error;
    return `${file}: cannot read it: ${causeOf(error)}`;
  }
}
