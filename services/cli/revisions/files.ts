import type { PolicyFile } from "../../../shared/protocol/api/revisions.ts";
import { MINUTE } from "../../../shared/protocol/duration.ts";
import { decodeFiles } from "../../../shared/protocol/policy/policy-files.ts";
import type { Files } from "../../../shared/protocol/policy/policy.ts";
import { Client, path } from "../fleet/client.ts";

/** A revision's files, or only those that another revision lacks or has otherwise. */
export async function fetchFiles(client: Client, revision: string, differentFrom?: string): Promise<Files> {
  // A large file takes the server as long to read as it took to store.
  const patient = new Client(client.endpoint, 2 * MINUTE);
  return decodeFiles(
    await patient.list<PolicyFile>(path`/v1/revisions/${revision}/files`, { differentFrom }),
  );
}
