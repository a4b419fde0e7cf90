import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { BuiltinCall } from "../../../host/executor/builtin-call.ts";
import type { ChangeOptions } from "../../../host/files/change.ts";
import { NothingChangedError } from "../../../host/files/errors.ts";
import { writeFile } from "../../../host/files/write-file.ts";
import { verifyChecksum } from "./checksum.ts";

const CURL = ["curl", "--disable", "--fail", "--silent", "--show-error", "--location", "--globoff"];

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

/**
 * Fetches with curl, which knows the machine's proxies and certificate authorities. The step's input is the URL and
 * then one header a line: both may hold secrets, so neither goes on a command line.
 */
export async function withDownload(call: BuiltinCall, use: (file: string) => Promise<void>): Promise<void> {
  const [url = "", ...headers] = Buffer.from(call.stdin ?? [])
    .toString()
    .split(/\r?\n/);
  const settings = [
    `url = ${quoted(url)}`,
    ...headers.filter(Boolean).map((header) => `header = ${quoted(header)}`),
  ];
  // /tmp is often kept in memory.
  const directory = mkdtempSync("/var/tmp/mosa-");
  const file = join(directory, "download");
  try {
    const exit = await call.run([...CURL, "--retry", "2", "--output", file, "--config", "-"], {
      stdin: settings.join("\n"),
    });
    if (exit !== 0) throw new NothingChangedError(`curl exited with ${exit}`);
    await use(file);
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}

function quoted(text: string): string {
  return `"${text.replace(/["\\]/g, "\\$&")}"`;
}
