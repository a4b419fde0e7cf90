import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { BuiltinCall } from "../../../host/executor/builtin-call.ts";
import type { ChangeOptions } from "../../../host/files/change.ts";
import { writeFile } from "../../../host/files/write-file.ts";
import { verifyChecksum } from "./checksum.ts";
import { fetchToFile } from "./curl.ts";

interface DownloadArguments extends ChangeOptions {
  readonly path: string;
  readonly sha256: string | undefined;
}

export async function download(
  { path, sha256, ...options }: DownloadArguments,
  call: BuiltinCall,
): Promise<"changed"> {
  await withDownload(call, async (file) => {
    await verifyChecksum(file, sha256);
    await writeFile(path, readFileSync(file), { ...options, workspace: call.workspace });
  });
  return "changed";
}

/** Fetches the URL on the first line of the step's input, with a header on each further line, to a temporary file. */
export async function withDownload(call: BuiltinCall, use: (file: string) => Promise<void>): Promise<void> {
  const [url = "", ...headers] = Buffer.from(call.stdin ?? [])
    .toString()
    .split(/\r?\n/);
  // /tmp is often kept in memory.
  const directory = mkdtempSync("/var/tmp/mosa-");
  const file = join(directory, "download");
  try {
    await fetchToFile({ url, headers: headers.filter(Boolean) }, file, call);
    await use(file);
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}
