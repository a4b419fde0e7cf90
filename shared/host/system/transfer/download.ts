import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type BuiltinCall, NothingChangedError } from "../../builtins/builtin.ts";
import { writeFile } from "../../files/write-file.ts";
import { asPath, Options } from "../arguments.ts";
import { verifyChecksum } from "./checksum.ts";

/** `mosa:download PATH OPTIONS`. The input is the URL, then one header a line, as both may hold secrets. */
export async function download(call: BuiltinCall): Promise<"changed"> {
  const path = asPath(call.args[0]);
  const options = Options.parse(call.args[1]);
  const mode = options.text("mode");
  await withDownload(call, async (file) => {
    await verifyChecksum(file, options.text("sha256"));
    await writeFile(path, readFileSync(file), {
      mode: mode === undefined ? undefined : Number.parseInt(mode, 8),
      owner: options.text("owner"),
      group: options.text("group"),
      parents: options.flag("parents"),
    });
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
    const flags = [
      "--disable",
      "--fail",
      "--silent",
      "--show-error",
      "--location",
      "--globoff",
      "--retry",
      "2",
    ];
    const exit = await call.run(["curl", ...flags, "--output", file, "--config", "-"], {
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
