import { NothingChangedError } from "../../../host/files/errors.ts";

/** They say what is wanted, and not who wants it. */
const HARMLESS_HEADER = /^(accept(-\w+)?|user-agent):/i;
const PROTOCOLS = ["http:", "https:", "ftp:", "ftps:"];

export interface DownloadRequest {
  readonly url: string;
  /** Each as `Name: value`. */
  readonly headers: readonly string[];
}

export function hasPrivateHeaders({ headers }: DownloadRequest): boolean {
  return headers.some((header) => !HARMLESS_HEADER.test(header));
}

/** The request that follows a redirect, given the headers of each response that curl got. Undefined if there is none. */
export function redirected(
  { url, headers }: DownloadRequest,
  responses: string,
): DownloadRequest | undefined {
  // A proxy's answer and failed attempts come first.
  const last = responses.split(/^(?=HTTP\/)/m).at(-1) ?? "";
  const location = /^HTTP\/\S+ 3\d\d/.test(last) ? /^location:[ \t]*(.*\S)/im.exec(last)?.[1] : undefined;
  if (location === undefined) return undefined;
  const to = URL.canParse(location, url) ? new URL(location, url) : undefined;
  if (to === undefined || !PROTOCOLS.includes(to.protocol))
    throw new NothingChangedError("the server redirects to something that is no HTTP or FTP address");
  const from = new URL(url);
  if (!isSameServer(from, to))
    return { url: to.href, headers: headers.filter((header) => HARMLESS_HEADER.test(header)) };
  if (to.username === "") Object.assign(to, { username: from.username, password: from.password });
  return { url: to.href, headers };
}

/** The same scheme, host and port; or the same host, moving from HTTP to HTTPS on their usual ports. */
function isSameServer(from: URL, to: URL): boolean {
  const isUpgrade = from.protocol === "http:" && to.protocol === "https:" && to.port === "";
  return from.host === to.host && (from.protocol === to.protocol || isUpgrade);
}
