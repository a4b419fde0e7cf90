import { type OpenPolicy, openPolicy } from "../../../shared/host/open-policy.ts";
import type { Policy } from "../../../shared/protocol/policy/policy.ts";
import { standardLibrary } from "../../../shared/stdlib/library.ts";
import { plainLine, printProgress } from "../support/output.ts";
import { accept } from "./accept.ts";

/** A directory with its modules, and today's library. */
export async function readPolicy(directory: string): Promise<Policy> {
  return { files: (await readPolicyDirectory(directory)).files, library: standardLibrary() };
}

export async function readPolicyDirectory(directory: string): Promise<OpenPolicy> {
  return accept(await openPolicy(directory, announceFetch));
}

export function announceFetch(name: string, address: string): void {
  printProgress(`Fetching the module ${name} from ${plainLine(address)}`);
}
