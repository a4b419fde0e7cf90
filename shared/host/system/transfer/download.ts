import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { PathArguments } from "../../builtins/arguments.ts";
import { type BuiltinCall, NothingChangedError } from "../../builtins/builtin.ts";
import { ATTRIBUTES, changeOptions } from "../../builtins/files.ts";
import { writeFile } from "../../files/write-file.ts";
import { verifyChecksum } from "./checksum.ts";

const CURL = ["curl", "--disable", "--fail", "--silent", "--show-error", "--location", "--globoff"];

/** `mosa:download PATH KEY=VALUE…`. The input is the URL, then one header a line, as both may hold secrets. */
export async function download(call: BuiltinCall): Promise<"changed"> {
  const args = new PathArguments(call.args, [...ATTRIBUTES, "sha256"]);
  await withDownload(call, async (file) => {
    await verifyChecksum(file, args.text("sha256"));
    await writeFile(args.path, readFileSync(file), changeOptions(args, call));
  });
  return "changed";
}

/** Fetches with curl, which knows the machine's proxies and certificate authorities. */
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
