import { UserError } from "../../../shared/protocol/errors.ts";
import { type Endpoint, serverUrl } from "../../../shared/service/http-client.ts";
import { checkedToken } from "./token-file.ts";

const DEFAULT_URL = "http://127.0.0.1:8470";

export function configuredEndpoint(): Endpoint {
  const { MOSA_URL, MOSA_TOKEN } = process.env;
  if (!MOSA_TOKEN) throw new UserError("There is no token. Set MOSA_TOKEN, or use 'mosa login'.");
  return { url: serverUrl(MOSA_URL || DEFAULT_URL), token: checkedToken(MOSA_TOKEN, "MOSA_TOKEN") };
}
