import { beforeEach, expect } from "vitest";
import { describeLeftBehind, whyLeftBehind } from "../../shared/protocol/left-behind.ts";
import type { HostOptions } from "../support/throwaway-host.ts";
import { type Server, sharedServer } from "../types/server.ts";

/** A shared server whose policy prunes. Each test starts with an empty ledger. */
export function prunedServer(prepare?: (server: Server) => Promise<unknown>, options?: HostOptions) {
  const server = sharedServer(prepare, options);
  beforeEach(() =>
    server.sh(
      "rm -rf /var/lib/mosa; mkdir -p /policy; printf 'name: site\\nprune: true\\n' > /policy/mosa.yaml",
    ),
  );
  return server;
}

/** What a plan of the present policy lists, and why. */
export async function leftBehind(server: Server) {
  const { code, stdout, stderr } = await server.host.mosa(["plan", "/policy", "--json"]);
  expect(code, stderr).toBe(0);
  return (JSON.parse(stdout).leftBehind ?? []).map(
    (each) => `${describeLeftBehind(each)}: ${whyLeftBehind(each)}`,
  );
}

/** Applies declarations that leave some things as they are, and so may have nothing to do. */
export async function applyCleanly(server: Server, declarations: string) {
  const run = await server.apply(declarations);
  expect(run.failed, run.problems).toEqual([]);
  return run.changed;
}
