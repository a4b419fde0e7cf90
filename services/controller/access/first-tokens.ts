import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "../../../shared/protocol/hash.ts";
import { newSecret } from "../../../shared/protocol/ids.ts";
import { table } from "../../../shared/store/table.ts";
import { TOKENS } from "../../../shared/store/tokens.ts";
import type { Context } from "../context.ts";

/** What has been done once for this fleet, and when. */
const MILESTONES = table<number>("milestones");

/** The first controller on an empty Redis writes `admin.token` and `join.token`. */
export async function createFirstTokens({ store, settings, log }: Context): Promise<void> {
  const created = await store.update(async (transaction) => {
    const milestone = await store.read(MILESTONES, "first-tokens");
    if (milestone.value !== undefined) return false;
    transaction.replace(milestone, store.now());
    for (const role of ["admin", "join"] as const) {
      const token = tokenIn(settings.dataDirectory, `${role}.token`);
      transaction.put(TOKENS, sha256(token), { name: role, role, createdAt: store.now() });
    }
    return true;
  });
  if (created) log.info({ directory: settings.dataDirectory }, "wrote admin.token and join.token");
}

// The file comes first: a crash before the commit must not leave a token that nobody holds.
function tokenIn(directory: string, file: string): string {
  const path = join(directory, file);
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  if (!existsSync(path)) writeFileSync(path, `mosa_${newSecret()}\n`, { mode: 0o600, flush: true });
  return readFileSync(path, "utf8").trim();
}
