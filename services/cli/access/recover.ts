import { existsSync } from "node:fs";
import { UserError } from "../../../shared/protocol/errors.ts";
import { connectDatabase } from "../../../shared/store/database.ts";
import { privateRedisUrl } from "../../../shared/store/private-redis/supervisor.ts";
import { StoreUnavailableError } from "../../../shared/store/errors.ts";
import { parseRedisUrl } from "../../../shared/store/redis/address.ts";
import { recoverAdminToken } from "../../controller/access/first-tokens.ts";
import { printJson, printResult } from "../support/output.ts";

export interface RecoverOptions {
  readonly data: string;
  readonly redis?: string;
  readonly json?: boolean;
}

export async function recover({ data, redis, json }: RecoverOptions): Promise<void> {
  if (!existsSync(data)) throw new UserError(`There is no data directory ${data}.`);
  const database = await connectDatabase(parseRedisUrl(redis ?? privateRedisUrl(data))).catch(
    (error: unknown) => {
      if (redis !== undefined || !(error instanceof StoreUnavailableError)) throw error;
      throw new UserError(`${error.message} Start the server first, or give --redis if it has one of yours.`);
    },
  );
  try {
    const recovered = await recoverAdminToken(database.store, data);
    if (json) printJson(recovered);
    else printResult(`Wrote the new admin token '${recovered.name}' to ${recovered.file}.`);
  } finally {
    await database.close();
  }
}
