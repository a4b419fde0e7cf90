import type { Secrets } from "../../../shared/protocol/content.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import type { Run } from "../../../shared/protocol/run.ts";
import type { Context } from "../context.ts";

/** The current version of each of an environment's secrets, for a revision to pin. */
export async function currentSecretVersions(
  _context: Context,
  _environment: string,
): Promise<Record<string, number>> {
  return {};
}

/** The values that a run's revision pins. Throws a UserError for one that is missing, or not for this node. */
export async function revealSecrets(_context: Context, run: Run, names: readonly string[]): Promise<Secrets> {
  if (names.length > 0) throw new UserError(`The secret '${names[0]}' is not set in '${run.environment}'.`);
  return {};
}
