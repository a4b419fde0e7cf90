import { X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import { connect, type TLSSocket } from "node:tls";
import { formatDuration } from "../protocol/duration.ts";
import type { Hash } from "../protocol/hash.ts";
import { fingerprintOf } from "../protocol/token-text.ts";

/**
 * A connection to a server whose certificate was signed by the authority with this fingerprint. Nothing has
 * been sent on it. That authority signs for controllers only, so the address need not be in the certificate.
 */
export function connectPinned(url: URL, fingerprint: Hash, timeoutMs: number): Promise<TLSSocket> {
  const host = url.hostname.replace(/^\[|\]$/g, "");
  const socket = connect({
    host,
    port: Number(url.port || 443),
    servername: isIP(host) ? undefined : host,
    timeout: timeoutMs,
    // Node can trust a certificate but not a fingerprint, so `certificateProblem` takes the place of its check.
    rejectUnauthorized: false,
  });
  return new Promise((resolve, reject) => {
    const onTimeout = (): void => void socket.destroy(new Error(`no answer in ${formatDuration(timeoutMs)}`));
    socket.on("error", reject).once("timeout", onTimeout);
    socket.once("secureConnect", () => {
      const problem = certificateProblem(socket, fingerprint);
      if (problem === undefined) resolve(socket.off("timeout", onTimeout));
      else socket.destroy(new Error(`${problem}, so nothing was sent to it`));
    });
  });
}

function certificateProblem(socket: TLSSocket, fingerprint: Hash): string | undefined {
  const wrongAuthority = `its certificate is not from the authority with the fingerprint ${fingerprint}`;
  try {
    const presented = socket.getPeerCertificate(true);
    const own = new X509Certificate(presented.raw);
    const { publicKey } = new X509Certificate(presented.issuerCertificate.raw);
    if (fingerprintOf(publicKey) !== fingerprint || !own.verify(publicKey)) return wrongAuthority;
    // `validFrom` is not checked: a node whose clock is behind must still get the policy that sets the clock.
    return Date.parse(own.validTo) > Date.now() ? undefined : `its certificate expired on ${own.validTo}`;
  } catch {
    return wrongAuthority;
  }
}
