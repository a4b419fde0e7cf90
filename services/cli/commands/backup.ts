import { renameSync, rmSync, statSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import type { Command } from "commander";
import { MINUTE } from "../../../shared/protocol/duration.ts";
import { messageOf, UserError } from "../../../shared/protocol/errors.ts";
import { counted } from "../../../shared/protocol/wording.ts";
import { openResponse } from "../../../shared/support/http-client.ts";
import { readArchive } from "../../../shared/store/backup/archive.ts";
import { configuredEndpoint } from "../fleet/endpoint.ts";
import { examples, jsonOption } from "../support/options.ts";
import { plainLine, printJson, printProgress, printResult } from "../support/output.ts";

export function define(command: Command): void {
  command
    .argument("<file>", "where to write it; an earlier backup there is replaced only by a complete one")
    .option("--no-keys", "leave out the data directory's keys and tokens, if you keep those elsewhere")
    .addOption(jsonOption())
    .addHelpText("after", examples("mosa backup fleet.mosa.gz"))
    .action(backUp);
}

async function backUp(file: string, { keys, json }: { keys: boolean; json?: boolean }): Promise<void> {
  const request = { method: "GET", path: `/v1/backup?keys=${keys}`, timeoutMs: MINUTE } as const;
  const body = await openResponse(configuredEndpoint(), request);
  const draft = `${file}.${process.pid}.partial`;
  try {
    await writeFile(draft, body, { mode: 0o600, flag: "wx", flush: true });
    await readArchive(draft);
    renameSync(draft, file);
  } catch (error) {
    rmSync(draft, { force: true });
    throw new UserError(`Cannot write the backup ${file}: ${messageOf(error)}`);
  }
  const bytes = statSync(file).size;
  if (json) return printJson({ file, bytes, keys });
  printResult(`Wrote ${plainLine(file)}, ${counted(bytes, "byte")}.`);
  if (keys) printProgress("It holds the fleet's keys: whoever can read it has root on every node.");
}
