import { existsSync, mkdirSync, readFileSync, rmSync, watch } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { runProgram } from "../support/cli.ts";
import { Service } from "../support/service.ts";
import type { Api } from "./api.ts";
import type { Chance } from "./chance.ts";
import type { Cluster } from "./cluster.ts";
import { readContents } from "./contents.ts";
import type { Backup } from "./history.ts";
import { PrivateRedis } from "./private-redis.ts";
import type { Secret } from "./secret.ts";

/** Takes backups into one file, kills every other one as it begins to write, and restores whatever appears there. */
export class Backups {
  readonly taken: Backup[] = [];
  readonly #directory: string;
  readonly #file: string;
  #content: Buffer | undefined;

  constructor(
    readonly cluster: Cluster,
    readonly api: Api,
    readonly secret: Secret,
    readonly chance: Chance,
  ) {
    this.#directory = join(cluster.directory, "backups");
    this.#file = join(this.#directory, "fleet.mosa.gz");
    mkdirSync(this.#directory);
  }

  /** Kills a backup, and then takes one, as far as the faults allow. */
  async takeTwo(acknowledged: () => Backup["before"]) {
    await this.#take(acknowledged(), true);
    await this.#take(acknowledged(), false);
  }

  async #take(before: Backup["before"], isKilled: boolean) {
    const name = `backup ${this.taken.length + 1}`;
    const outcome = await this.#runCommand(isKilled);
    const content = existsSync(this.#file) ? readFileSync(this.#file) : undefined;
    const backup: Backup = { name, outcome, before, wroteFile: !isDeepStrictEqual(content, this.#content) };
    this.#content = content;
    if (backup.wroteFile) {
      this.secret.searchBackup(name, content ?? Buffer.alloc(0));
      await this.#restore().then(
        (restored) => (backup.restored = restored),
        (error: Error) => (backup.restoreError = error.message),
      );
    }
    this.taken.push(backup);
  }

  async #runCommand(isKilled: boolean) {
    const env = { MOSA_URL: this.chance.pick(this.api.urls), MOSA_TOKEN: this.api.token };
    const command = new Service(process.execPath, [this.cluster.program, "backup", this.#file], env);
    const watcher = isKilled ? watch(this.#directory, () => command.signal("SIGKILL")) : undefined;
    const code = await command.exited;
    watcher?.close();
    if (code === null) return "killed";
    return code === 0 ? "finished" : "failed";
  }

  /** The restored server has another address, so no agent reaches it. */
  async #restore() {
    const { program, directory } = this.cluster;
    const data = join(directory, "restored");
    rmSync(data, { recursive: true, force: true, maxRetries: 5 });
    const { code, stderr } = await runProgram(process.execPath, [
      program,
      "restore",
      this.#file,
      "--data",
      data,
    ]);
    if (code !== 0) throw new Error(stderr.trim());
    const args = [
      "server",
      "--data",
      data,
      "--listen",
      "127.0.0.1:0",
      "--collect-every",
      "1d",
      "--keep-runs",
      "100000",
    ];
    const server = new Service(process.execPath, [program, ...args]);
    try {
      const url = (await server.printed(/"url":"([^"]+)","msg":"listening"/))[1]!;
      return await readContents(this.api.at(url));
    } finally {
      await server.stop("SIGKILL");
      new PrivateRedis(data).signal("SIGKILL");
    }
  }
}
