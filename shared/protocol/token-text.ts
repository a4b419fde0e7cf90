import { hash, type KeyObject } from "node:crypto";
import { type Hash, sha256 } from "./hash.ts";

// A token is `mosa_SECRET`, or `mosa_SECRET_FINGERPRINT` where the server has its own certificate authority.
const WITH_FINGERPRINT = /^(mosa_[0-9a-z]+)_([0-9a-f]{64})$/;

export function fingerprintIn(token: string): Hash | undefined {
  return WITH_FINGERPRINT.exec(token)?.[2];
}

/** The fingerprint is not part of the secret, so a token stays valid when it is given another, or none. */
export function withFingerprint(token: string, fingerprint: Hash | undefined): string {
  const secret = WITH_FINGERPRINT.exec(token)?.[1] ?? token;
  return fingerprint === undefined ? secret : `${secret}_${fingerprint}`;
}

export function tokenHash(token: string): Hash {
  return sha256(withFingerprint(token, undefined));
}

/** Of an authority's public key and not of its certificate, so that renewing leaves it the same. */
export function fingerprintOf(publicKey: KeyObject): Hash {
  return hash("sha256", publicKey.export({ type: "spki", format: "der" }), "hex");
}
