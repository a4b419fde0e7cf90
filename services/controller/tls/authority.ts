import {
  createPrivateKey,
  createPublicKey,
  generateKeyPairSync,
  type KeyObject,
  X509Certificate,
} from "node:crypto";
import { join } from "node:path";
import { DAY } from "../../../shared/protocol/duration.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import type { Hash } from "../../../shared/protocol/hash.ts";
import { fingerprintOf } from "../../../shared/protocol/token-text.ts";
import {
  ensurePrivateFile,
  readPrivateFile,
  writePrivateFile,
} from "../../../shared/support/private-file.ts";
import { audit } from "../../../shared/store/records/audit.ts";
import { AUTHORITIES } from "../../../shared/store/records/tokens.ts";
import type { Store } from "../../../shared/store/store.ts";

const AUTHORITY_LIFE_MS = 3650 * DAY;
const SERVER_LIFE_MS = 90 * DAY;

/** A certificate chain and its key, in PEM form. */
export interface Credentials {
  readonly cert: string;
  readonly key: string;
}

/** The fleet's own certificate authority. All that lasts of it is one key, `DATA/authority.key`. */
export class Authority {
  readonly fingerprint: Hash;
  #credentials: Credentials | undefined;

  /** `replace` makes this directory's key the fleet's, even if the fleet has had another. */
  static async open(store: Store, directory: string, replace: boolean): Promise<Authority> {
    const path = join(directory, "authority.key");
    return store.update(async (transaction) => {
      const recorded = await store.read(AUTHORITIES, "fleet");
      const isFree = recorded.value === undefined || replace;
      const pem = isFree ? ensurePrivateFile(path, newKey) : readPrivateFile(path);
      const authority = pem === undefined ? undefined : new Authority(parseKey(pem, path), directory);
      if (authority && authority.fingerprint === recorded.value) return authority;
      if (!authority || !isFree) {
        throw new UserError(
          `This fleet has a certificate authority, and ${path} is not its key. Copy that file from the first controller. If it is lost, start with --new-authority, and give every agent a new join token.`,
        );
      }
      transaction.replace(recorded, authority.fingerprint);
      audit(transaction, {
        by: "mosa:setup",
        action: "authority.create",
        subject: "fleet",
        detail: authority.fingerprint,
      });
      return authority;
    });
  }

  private constructor(
    private readonly key: KeyObject,
    private readonly directory: string,
  ) {
    this.fingerprint = fingerprintOf(createPublicKey(key));
  }

  /** What a controller serves with. It is the same each time, until a third of its life has passed. */
  async credentials(names: readonly string[]): Promise<Credentials> {
    if (this.#credentials && this.#isFresh(this.#credentials.cert, SERVER_LIFE_MS)) return this.#credentials;
    const { issueServerCertificate } = await import("./certificates.ts");
    const { cert, key } = await issueServerCertificate(this.key, names, SERVER_LIFE_MS);
    this.#credentials = { cert: cert + (await this.#ownCertificate()), key };
    return this.#credentials;
  }

  /** Kept in `DATA/authority.crt`, for browsers, curl and Prometheus. */
  async #ownCertificate(): Promise<string> {
    const path = join(this.directory, "authority.crt");
    const kept = readPrivateFile(path);
    if (kept !== undefined && this.#isFresh(kept, AUTHORITY_LIFE_MS)) return kept;
    const { issueAuthorityCertificate } = await import("./certificates.ts");
    const renewed = await issueAuthorityCertificate(this.key, AUTHORITY_LIFE_MS);
    writePrivateFile(path, renewed);
    return renewed;
  }

  #isFresh(pem: string, lifeMs: number): boolean {
    try {
      const certificate = new X509Certificate(pem);
      const leftMs = Date.parse(certificate.validTo) - Date.now();
      return leftMs > (lifeMs * 2) / 3 && certificate.verify(createPublicKey(this.key));
    } catch {
      return false;
    }
  }
}

function newKey(): string {
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  return privateKey.export({ type: "pkcs8", format: "pem" }).toString();
}

function parseKey(pem: string, path: string): KeyObject {
  try {
    const key = createPrivateKey(pem);
    if (key.asymmetricKeyDetails?.namedCurve === "prime256v1") return key;
  } catch {
    // Refused below, as is a key of another kind.
  }
  throw new UserError(`${path} is damaged: it does not hold a P-256 private key in PEM form.`);
}
