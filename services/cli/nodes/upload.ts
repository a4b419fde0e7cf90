import type { WhoAmI } from "../../../shared/protocol/api/access.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import type { JsonObject } from "../../../shared/protocol/json.ts";
import { KIB } from "../../../shared/protocol/limits.ts";
import { nodePath, type NodeView, wholeNode } from "../../../shared/protocol/nodes/node-document.ts";
import { isSameJson } from "../../../shared/protocol/nodes/node-patch.ts";
import { counted } from "../../../shared/protocol/wording.ts";
import { mapConcurrently } from "../../../shared/support/concurrency.ts";
import { RefusedError } from "../../../shared/support/http-client.ts";
import { printError } from "../support/output.ts";
import { printFailure } from "./changing.ts";
import { type Fetched, isRefusal, type NodeClient, NODE_CONCURRENCY } from "./node-client.ts";
import { readNodeFiles, type StoredNode } from "./node-files.ts";

export type UploadState = "created" | "updated" | "unchanged" | "failed";

/** The names of the nodes, by what became of them. */
export type Uploaded = Readonly<Record<UploadState, readonly string[]>>;

interface Write {
  readonly name: string;
  readonly file: string;
  readonly view: NodeView;
  readonly document: JsonObject;
  readonly existing: Fetched | undefined;
}

const LARGE_BYTES = 64 * KIB;

/** Writes nothing until every file is known to be valid, and within the token's reach and the server's limit. */
export async function uploadNodes(
  client: NodeClient,
  directory: string,
  withRuntime: boolean,
): Promise<Uploaded> {
  const { nodes, problems } = readNodeFiles(directory, withRuntime);
  requireNoProblems(problems);
  const { environments } = await client.get<WhoAmI>("/v1/whoami");
  const prepared = await mapConcurrently(nodes, NODE_CONCURRENCY, (node) =>
    prepare(client, node, environments),
  );
  requireNoProblems(prepared.filter((write) => typeof write === "string"));

  const writes = prepared.filter((write) => typeof write !== "string");
  const states = await mapConcurrently(writes, NODE_CONCURRENCY, (write) =>
    send(client, write).catch((error: unknown) => printFailure(write.file, error) ?? "failed"),
  );
  const named = (state: UploadState): string[] =>
    writes.filter((_, at) => states[at] === state).map(({ name }) => name);
  return {
    created: named("created"),
    updated: named("updated"),
    unchanged: named("unchanged"),
    failed: named("failed"),
  };
}

function requireNoProblems(problems: readonly string[]): void {
  for (const problem of problems) printError(problem);
  if (problems.length > 0)
    throw new UserError(`Nothing was uploaded, because of ${counted(problems.length, "file")}.`);
}

/** The write to make, or why the server would refuse it. */
async function prepare(
  client: NodeClient,
  { file, configuration, runtime }: StoredNode,
  environments: readonly string[] | null,
): Promise<Write | string> {
  const { name, chef_environment: environment } = configuration;
  if (environments?.includes(environment) === false) {
    return `${file}: Field 'chef_environment' is '${environment}', to which your token has no access.`;
  }
  const view = runtime ? "whole" : "configuration";
  const document = runtime ? wholeNode({ configuration, runtime }) : configuration;
  try {
    if (Buffer.byteLength(JSON.stringify(document)) > LARGE_BYTES)
      await checkSizeLimit(client, nodePath(name, view), document);
    return { name, file, view, document, existing: await client.fetchIfExists(name, view) };
  } catch (error) {
    if (error instanceof RefusedError) return `${file}: ${error.message}`;
    throw error;
  }
}

/** Tests the server's size limit without writing: it checks a body before `If-Match`, and this ETag never matches. */
async function checkSizeLimit(client: NodeClient, path: string, document: JsonObject): Promise<void> {
  try {
    await client.replace({ path, document, etag: '"none"' }, document);
  } catch (error) {
    if (!isRefusal(error, 404) && !isRefusal(error, 412)) throw error;
  }
}

async function send(client: NodeClient, { name, view, document, existing }: Write): Promise<UploadState> {
  if (existing && isSameJson(existing.document, document)) return "unchanged";
  await (existing ? client.replace(existing, document) : client.post(nodePath(name, view), document));
  return existing ? "updated" : "created";
}
