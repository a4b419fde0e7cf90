import type { PolicyFile } from "../../../shared/protocol/api/revisions.ts";
import { decodeFiles } from "../../../shared/protocol/policy/policy-files.ts";
import type { Files } from "../../../shared/protocol/policy/policy.ts";
import { type Client, path } from "../fleet/client.ts";

/** A revision's files, or only those that another revision lacks or has otherwise. */
export async function fetchFiles(client: Client, revision: string, differentFrom?: string): Promise<Files> {
  return decodeFiles(await client.list<PolicyFile>(path`/v1/revisions/${revision}/files`, { differentFrom }));
}
