import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { UserError } from "../../../shared/protocol/errors.ts";
import { type BackupHeader, decodeBytes, readArchive } from "../../../shared/store/backup/archive.ts";
import type { Backups } from "../../../shared/store/backup/backups.ts";
import { CONFIGURATIONS } from "../../../shared/store/records/nodes.ts";
import { suspendRollouts } from "../rollouts/actions.ts";
import type { RolloutStores } from "../rollouts/transition.ts";
import { advance } from "../runs/machine.ts";

interface Dependencies extends Omit<RolloutStores, "hasWebhook"> {
  readonly backups: Backups;
}

export interface Restored {
  readonly createdAt: string;
  readonly nodes: number;
  /** Of the data directory. */
  readonly files: readonly string[];
}

/** Reads the whole backup and finds what would be in its way, before anything is written. */
export function checkBackup(path: string, dataDirectory: string): Promise<BackupHeader> {
  return readArchive(path, (entry) => {
    if (!("file" in entry)) return;
    const target = join(dataDirectory, entry.file);
    if (existsSync(target) && !readFileSync(target).equals(decodeBytes(entry.content))) {
      throw new UserError(`${target} belongs to another fleet. Restore into a new data directory.`);
    }
  });
}

/** Loads a checked backup. The fleet has moved on since, so no run or rollout in it goes on by itself. */
export async function restore(deps: Dependencies, path: string, dataDirectory: string): Promise<Restored> {
  const { store, backups } = deps;
  const files: string[] = [];
  const { createdAt } = await backups.restore(path, {
    writeFile: (file, content) => {
      writeDataFile(join(dataDirectory, file), content);
      files.push(file);
    },
    endRun: (run) =>
      advance(run, { kind: "abandoned", reason: "The fleet was restored from a backup." }, store.now()),
    finish: () => suspendRollouts({ ...deps, hasWebhook: false }),
  });
  return { createdAt, nodes: (await store.ids(CONFIGURATIONS)).length, files };
}

function writeDataFile(path: string, content: Buffer): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(path, content, { mode: 0o600, flush: true });
}
