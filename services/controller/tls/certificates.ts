// The certificate library needs this polyfill, and takes long to load: import this file on demand only.
import "reflect-metadata";
import { createPublicKey, generateKeyPairSync, type KeyObject, webcrypto } from "node:crypto";
import { isIP } from "node:net";
import * as x509 from "@peculiar/x509";
import { DAY } from "../../../shared/protocol/duration.ts";
import { fingerprintOf } from "../../../shared/protocol/token-text.ts";

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };

/** Room for clocks that are behind. */
const BACKDATED_MS = DAY;

/** Every certificate made for one key names the same authority, so any of them vouches for all that it signs. */
export async function issueAuthorityCertificate(authority: KeyObject, lifeMs: number): Promise<string> {
  return issue(authority, authority, authorityName(authority), lifeMs, [
    new x509.BasicConstraintsExtension(true, 0, true),
    new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
  ]);
}

/** With a new key. Both are in PEM form. */
export async function issueServerCertificate(
  authority: KeyObject,
  names: readonly string[],
  lifeMs: number,
): Promise<{ cert: string; key: string }> {
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: ALGORITHM.namedCurve });
  const cert = await issue(authority, privateKey, "CN=Mosa controller", lifeMs, [
    new x509.BasicConstraintsExtension(false, undefined, true),
    new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
    new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
    new x509.SubjectAlternativeNameExtension(
      names.map((value) => ({ type: isIP(value) ? "ip" : "dns", value })),
    ),
  ]);
  return { cert, key: privateKey.export({ type: "pkcs8", format: "pem" }).toString() };
}

async function issue(
  authority: KeyObject,
  holder: KeyObject,
  subject: string,
  lifeMs: number,
  extensions: readonly x509.Extension[],
): Promise<string> {
  const secret = authority.export({ type: "pkcs8", format: "der" });
  const certificate = await x509.X509CertificateGenerator.create({
    subject,
    issuer: authorityName(authority),
    notBefore: new Date(Date.now() - BACKDATED_MS),
    notAfter: new Date(Date.now() + lifeMs),
    publicKey: publicHalf(holder),
    signingKey: await webcrypto.subtle.importKey("pkcs8", secret, ALGORITHM, false, ["sign"]),
    signingAlgorithm: ALGORITHM,
    extensions: [
      ...extensions,
      await x509.SubjectKeyIdentifierExtension.create(publicHalf(holder)),
      await x509.AuthorityKeyIdentifierExtension.create(publicHalf(authority)),
    ],
  });
  return `${certificate.toString("pem")}\n`;
}

function authorityName(authority: KeyObject): string {
  return `CN=Mosa authority ${fingerprintOf(createPublicKey(authority)).slice(0, 12)}`;
}

function publicHalf(key: KeyObject): x509.PublicKey {
  return new x509.PublicKey(createPublicKey(key).export({ type: "spki", format: "der" }));
}
