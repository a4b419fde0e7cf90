import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { isPartOfPolicy } from "../../../shared/host/policy-directory.ts";
import type { RevisionView } from "../../../shared/protocol/api/revisions.ts";
import { messageOf, UserError } from "../../../shared/protocol/errors.ts";
import { splitModulePath } from "../../../shared/protocol/policy/module-files.ts";
import type { Files } from "../../../shared/protocol/policy/policy.ts";
import { counted } from "../../../shared/protocol/wording.ts";
import { Client, path } from "../fleet/client.ts";
import { type JsonOption, plainLine, printJsonOrText, printWarning } from "../support/output.ts";
import { fetchFiles } from "./files.ts";

export async function exportRevision(given: string, directory: string, options: JsonOption): Promise<void> {
  const client = new Client();
  const { id } = await client.get<RevisionView>(path`/v1/revisions/${given}`);
  const files = new Map(await fetchFiles(client, id));
  // The API takes any path, and git would run what a `.git/config` names.
  for (const name of files.keys()) {
    if (isPartOfPolicy(splitModulePath(name)?.path ?? name)) continue;
    printWarning(`${plainLine(name)} is left out, since it would be no part of a policy's directory.`);
    files.delete(name);
  }
  try {
    writeFiles(directory, files);
  } catch (error) {
    throw new UserError(`Cannot export to ${directory}: ${messageOf(error)}.`);
  }
  printJsonOrText(
    options,
    { revision: id, directory, files: [...files.keys()] },
    `Wrote ${counted(files.size, "file")} of revision ${id.slice(0, 12)} to ${directory}.`,
  );
}

/** Writes all or nothing, for the user alone: a policy holds the content of its sensitive steps. */
function writeFiles(directory: string, files: Files): void {
  if (existsSync(directory) && readdirSync(directory).length > 0) throw new Error("it is not empty");
  const created = mkdirSync(directory, { recursive: true, mode: 0o700 });
  try {
    for (const [name, content] of files) {
      mkdirSync(dirname(join(directory, name)), { recursive: true, mode: 0o700 });
      writeFileSync(join(directory, name), content, { flag: "wx", mode: 0o600 });
    }
  } catch (error) {
    const written = created ? [created] : readdirSync(directory).map((name) => join(directory, name));
    for (const location of written) rmSync(location, { recursive: true });
    throw error;
  }
}
