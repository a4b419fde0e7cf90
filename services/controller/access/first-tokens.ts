import { join } from "node:path";
import type { Hash } from "../../../shared/protocol/hash.ts";
import { tokenHash, withFingerprint } from "../../../shared/protocol/token-text.ts";
import {
  ensurePrivateFile,
  readPrivateFile,
  writePrivateFile,
} from "../../../shared/service/private-file.ts";
import { table } from "../../../shared/store/table.ts";
import { TOKEN_NAMES } from "../../../shared/store/tokens.ts";
import type { Context } from "../context.ts";
import { JOIN_TOKEN_MS, newTokenText, putToken } from "./tokens.ts";

/** What has been done once for this fleet, and when. */
const MILESTONES = table<number>("milestones");

const FIRST_ROLES = ["admin", "join"] as const;

/** The first controller on an empty Redis writes `admin.token` and `join.token`. */
export async function createFirstTokens(context: Context): Promise<void> {
  const { store, settings, log } = context;
  const created = await store.update(async (transaction) => {
    const milestone = await store.read(MILESTONES, "first-tokens");
    if (milestone.value !== undefined) return false;
    const now = store.now();
    transaction.replace(milestone, now);
    for (const role of FIRST_ROLES) {
      // The file comes first: a crash before the commit must not leave a token that nobody holds.
      const text = ensurePrivateFile(tokenFile(settings.dataDirectory, role), () => `${newTokenText()}\n`);
      const expiresAt = role === "join" ? now + JOIN_TOKEN_MS : undefined;
      const hash = tokenHash(text.trim());
      putToken(transaction, { name: role, role, hash, createdAt: now, createdBy: "mosa:setup", expiresAt });
    }
    return true;
  });
  if (created) log.info({ directory: settings.dataDirectory }, "wrote admin.token and join.token");
  await updateFingerprints(context, undefined);
}

export function tokenFile(dataDirectory: string, role: (typeof FIRST_ROLES)[number]): string {
  return join(dataDirectory, `${role}.token`);
}

/** A server that began on loopback and now serves TLS, or the other way round, keeps its token files usable. */
async function updateFingerprints(
  { store, settings }: Context,
  fingerprint: Hash | undefined,
): Promise<void> {
  for (const role of FIRST_ROLES) {
    const path = tokenFile(settings.dataDirectory, role);
    const text = readPrivateFile(path)?.trim();
    if (text && (await store.get(TOKEN_NAMES, tokenHash(text))) !== undefined)
      writePrivateFile(path, `${withFingerprint(text, fingerprint)}\n`);
  }
}
