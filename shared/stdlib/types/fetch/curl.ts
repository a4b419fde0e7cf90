import { readFileSync, writeFileSync } from "node:fs";
import type { BuiltinCall } from "../../../host/executor/builtin-call.ts";
import { NothingChangedError } from "../../../host/files/errors.ts";
import { type DownloadRequest, hasPrivateHeaders, redirected } from "./redirect.ts";

const CURL = ["curl", "--disable", "--fail", "--silent", "--show-error", "--globoff", "--retry", "2"];
/** As in curl. */
const MAX_REDIRECTS = 50;

/**
 * Fetches with curl, which knows the machine's proxies and certificate authorities. curl would send a header such as
 * `X-Token` to wherever it is redirected, so it follows redirects by itself only when there is no such header.
 */
export async function fetchToFile(first: DownloadRequest, file: string, call: BuiltinCall): Promise<void> {
  const responses = `${file}.headers`;
  let request: DownloadRequest | undefined = first;
  for (let redirects = 0; request !== undefined; redirects++) {
    if (!hasPrivateHeaders(request)) return curl(request, ["--output", file, "--location"], call);
    if (redirects > MAX_REDIRECTS)
      throw new NothingChangedError(`it is redirected more than ${MAX_REDIRECTS} times`);
    writeFileSync(responses, "", { mode: 0o600 });
    await curl(request, ["--output", file, "--dump-header", responses], call);
    request = redirected(request, readFileSync(responses, "utf8"));
  }
}

/** The URL and the headers may hold secrets, so neither goes on the command line. */
async function curl(
  { url, headers }: DownloadRequest,
  flags: readonly string[],
  call: BuiltinCall,
): Promise<void> {
  const settings = [`url = ${quoted(url)}`, ...headers.map((header) => `header = ${quoted(header)}`)];
  const exit = await call.run([...CURL, ...flags, "--config", "-"], { stdin: settings.join("\n") });
  if (exit !== 0) throw new NothingChangedError(`curl exited with ${exit}`);
}

function quoted(text: string): string {
  return `"${text.replace(/["\\]/g, "\\$&")}"`;
}
