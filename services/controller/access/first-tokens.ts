import { join } from "node:path";
import { UserError } from "../../../shared/protocol/errors.ts";
import type { Hash } from "../../../shared/protocol/hash.ts";
import { newId } from "../../../shared/protocol/ids.ts";
import { tokenHash, withFingerprint } from "../../../shared/protocol/token-text.ts";
import type { Log } from "../../../shared/support/log.ts";
import {
  ensurePrivateFile,
  readPrivateFile,
  writePrivateFile,
} from "../../../shared/support/private-file.ts";
import { MILESTONES, TOKEN_NAMES } from "../../../shared/store/records/tokens.ts";
import type { Store } from "../../../shared/store/store.ts";
import { fingerprintFile } from "../tls/transport.ts";
import { JOIN_TOKEN_MS, newTokenText, putToken } from "./tokens.ts";

const FIRST_ROLES = ["admin", "join"] as const;

/** The first controller on an empty Redis writes `admin.token` and `join.token`. */
export async function createFirstTokens(
  store: Store,
  dataDirectory: string,
  fingerprint: Hash | undefined,
  log: Log,
): Promise<void> {
  const created = await store.update(async (transaction) => {
    const milestone = await store.read(MILESTONES, "first-tokens");
    if (milestone.value !== undefined) return false;
    const now = store.now();
    transaction.replace(milestone, now);
    for (const role of FIRST_ROLES) {
      // The file comes first: a crash before the commit must not leave a token that nobody holds.
      const text = ensurePrivateFile(tokenFile(dataDirectory, role), () => `${newTokenText()}\n`);
      const expiresAt = role === "join" ? now + JOIN_TOKEN_MS : undefined;
      const hash = tokenHash(text.trim());
      putToken(transaction, { name: role, role, hash, createdAt: now, createdBy: "mosa:setup", expiresAt });
    }
    return true;
  });
  if (created) log.info({ directory: dataDirectory }, "wrote admin.token and join.token");
  await updateFingerprints(store, dataDirectory, fingerprint);
}

/** A new admin token, for whoever can reach Redis itself. Those that exist stay valid. */
export async function recoverAdminToken(
  store: Store,
  dataDirectory: string,
): Promise<{ name: string; file: string }> {
  if ((await store.get(MILESTONES, "first-tokens")) === undefined)
    throw new UserError("This Redis holds no fleet. A server's first start writes admin.token.");
  const name = `admin-${newId().slice(0, 8)}`;
  const text = withFingerprint(newTokenText(), readPrivateFile(fingerprintFile(dataDirectory))?.trim());
  const file = tokenFile(dataDirectory, "admin");
  await store.update((transaction) =>
    putToken(transaction, {
      name,
      role: "admin",
      hash: tokenHash(text),
      createdAt: store.now(),
      createdBy: "mosa:recover",
    }),
  );
  writePrivateFile(file, `${text}\n`);
  return { name, file };
}

function tokenFile(dataDirectory: string, role: (typeof FIRST_ROLES)[number]): string {
  return join(dataDirectory, `${role}.token`);
}

/** A server that began on loopback and now serves TLS, or the other way round, keeps its token files usable. */
async function updateFingerprints(
  store: Store,
  dataDirectory: string,
  fingerprint: Hash | undefined,
): Promise<void> {
  for (const role of FIRST_ROLES) {
    const path = tokenFile(dataDirectory, role);
    const text = readPrivateFile(path)?.trim();
    if (text && (await store.get(TOKEN_NAMES, tokenHash(text))) !== undefined)
      writePrivateFile(path, `${withFingerprint(text, fingerprint)}\n`);
  }
}
