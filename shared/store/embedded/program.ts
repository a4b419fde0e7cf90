import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";
import { UserError } from "../../protocol/errors.ts";

export interface RedisProgram {
  readonly path: string;
  /** Variables that it needs in order to start. */
  readonly env: Readonly<Record<string, string>>;
}

export async function obtainRedisProgram(_say: (progress: string) => void): Promise<RedisProgram> {
  for (const name of ["redis-server", "valkey-server"]) {
    for (const directory of (process.env.PATH ?? "").split(delimiter)) {
      try {
        accessSync(join(directory, name), constants.X_OK);
        return { path: join(directory, name), env: {} };
      } catch {
        // Not in this directory.
      }
    }
  }
  throw new UserError("Neither redis-server nor valkey-server is on PATH.");
}
