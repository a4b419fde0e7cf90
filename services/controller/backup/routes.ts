import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pipeline, Readable } from "node:stream";
import { createGzip } from "node:zlib";
import Type from "typebox";
import { timestamp } from "../../../shared/protocol/api/common.ts";
import type { Log } from "../../../shared/support/log.ts";
import {
  archiveLines,
  BACKUP_VERSION,
  type BackupEntry,
  encodeBytes,
} from "../../../shared/store/backup/archive.ts";
import type { Backups } from "../../../shared/store/backup/backups.ts";
import { DATA_FORMAT } from "../../../shared/store/format.ts";
import { audit } from "../../../shared/store/records/audit.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { App } from "../http/app.ts";
import { HttpError } from "../http/errors.ts";

interface Dependencies {
  readonly store: Store;
  readonly backups: Backups;
  readonly dataDirectory: string;
  readonly log: Log;
}

/** What a fleet needs of the data directory. All else there is derived from these. */
const DATA_FILES = ["secrets.key", "authority.key", "admin.token", "join.token"];

export function backupRoutes(app: App, deps: Dependencies): void {
  const { store, log } = deps;
  const querystring = Type.Object({
    keys: Type.Optional(
      Type.Boolean({ default: true, description: "Include the data directory's keys and tokens" }),
    ),
  });
  app.get(
    "/v1/backup",
    {
      config: { access: "admin" },
      exposeHeadRoute: false,
      schema: { summary: "All of the fleet's data, gzipped", querystring },
    },
    async ({ caller, query: { keys = true } }, reply) => {
      if (caller.environments)
        throw new HttpError(403, "A backup needs a token that is limited to no environment.");
      const subject = keys ? "data and keys" : "data";
      await store.update((transaction) =>
        audit(transaction, { by: caller.name, action: "backup.create", subject }),
      );
      const header = {
        mosaBackup: BACKUP_VERSION,
        dataFormat: DATA_FORMAT,
        createdAt: timestamp(store.now()),
      };
      const lines = Readable.from(archiveLines(header, entriesOf(deps, keys)));
      const gzipped = pipeline(lines, createGzip({ level: 1 }), (error) => {
        if (error) log.warn(`a backup was cut short: ${error.message}`);
      });
      return reply.type("application/gzip").send(gzipped);
    },
  );
}

async function* entriesOf(
  { backups, dataDirectory }: Dependencies,
  withKeys: boolean,
): AsyncGenerator<BackupEntry> {
  const files = (): BackupEntry[] =>
    DATA_FILES.filter((file) => withKeys && existsSync(join(dataDirectory, file))).map((file) => ({
      file,
      content: encodeBytes(readFileSync(join(dataDirectory, file))),
    }));
  yield* backups.dump();
  // Last, so that they include a key that was added during the backup. Old keys stay in their file.
  yield* files();
}
