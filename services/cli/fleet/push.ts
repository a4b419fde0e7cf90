import { readPolicyFiles } from "../../../shared/host/policy-directory.ts";
import type { PushBody, Pushed } from "../../../shared/protocol/api/revisions.ts";
import type { Files } from "../../../shared/protocol/policy/policy.ts";
import type { Hash } from "../../../shared/protocol/hash.ts";
import type { Client } from "./client.ts";

export async function pushPolicy(client: Client, directory: string, environment?: string): Promise<Hash> {
  return (await client.post<Pushed>("/v1/revisions", pushBody(readPolicyFiles(directory), environment)))
    .revision;
}

function pushBody(files: Files, environment: string | undefined): PushBody {
  return {
    environment,
    files: [...files].map(([path, content]) => ({ path, base64: Buffer.from(content).toString("base64") })),
  };
}
