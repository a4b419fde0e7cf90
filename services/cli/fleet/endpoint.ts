import { UserError } from "../../../shared/protocol/errors.ts";
import type { Hash } from "../../../shared/protocol/hash.ts";
import { fingerprintIn } from "../../../shared/protocol/token-text.ts";
import { type Endpoint, serverUrl } from "../../../shared/support/http-client.ts";
import { savedLogin } from "./saved-login.ts";
import { checkedToken } from "./token-file.ts";

/** What `mosa login` saved, which `MOSA_URL` and `MOSA_TOKEN` each override. */
export function configuredEndpoint(): Endpoint {
  const { MOSA_URL, MOSA_TOKEN } = process.env;
  const url = MOSA_URL ? serverUrl(MOSA_URL) : undefined;
  const token = MOSA_TOKEN ? checkedToken(MOSA_TOKEN, "MOSA_TOKEN") : undefined;
  if (url !== undefined && token !== undefined) return endpointFor(url, token);

  const saved = savedLogin();
  if (token !== undefined) return endpointFor(saved?.url, token, fingerprintIn(token) ?? saved?.fingerprint);
  if (saved === undefined) throw new UserError("There is no token. Set MOSA_TOKEN, or use 'mosa login'.");
  if (url !== undefined && url !== saved.url) {
    throw new UserError(
      `The saved token is for ${saved.url}, and MOSA_URL is ${url}. Set MOSA_TOKEN too, or use 'mosa login'.`,
    );
  }
  return saved;
}

/** With no address, the server on this machine. */
export function endpointFor(
  url: string | undefined,
  token: string,
  fingerprint: Hash | undefined = fingerprintIn(token),
): Endpoint {
  return { url: url ?? `${fingerprint ? "https" : "http"}://127.0.0.1:8470`, token, fingerprint };
}
