import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf, UserError } from "../../../shared/protocol/errors.ts";
import { sha256 } from "../../../shared/protocol/hash.ts";
import { ensurePrivateFile, readPrivateFile } from "../../../shared/support/private-file.ts";
import type { KeyUse, Sealed } from "../../../shared/store/records/secrets.ts";

const CIPHER = "aes-256-gcm";
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** The keys in `DATA/secrets.key`, oldest first. It is read at each use, so a new copy needs no restart. */
export class KeyRing {
  readonly path: string;
  readonly #keys: ReadonlyMap<string, Buffer>;

  static ensure(dataDirectory: string): void {
    const heading = "# The keys to this fleet's secrets, oldest first. Every controller needs this file.";
    ensurePrivateFile(keyFile(dataDirectory), () => `${heading}\n${newKeyLine()}`);
  }

  constructor(private readonly dataDirectory: string) {
    this.path = keyFile(dataDirectory);
    const lines = readPrivateFile(this.path)?.match(/(?<=^\s*)[0-9a-f]{64}\b/gm) ?? [];
    this.#keys = new Map(lines.map((hex) => [idOf(hex), Buffer.from(hex, "hex")]));
  }

  get ids(): string[] {
    return [...this.#keys.keys()];
  }

  /** Appends, so that of two rotations at once neither loses the other's key. */
  withNewKey(): KeyRing {
    try {
      appendFileSync(this.path, `\n${newKeyLine()}`, { mode: 0o600, flush: true });
    } catch (error) {
      throw new UserError(`Cannot add a key to ${this.path}: ${messageOf(error)}`);
    }
    return new KeyRing(this.dataDirectory);
  }

  /** The box opens only under the same label, so no value can be moved to another name or environment. */
  seal(key: string, label: string, value: string): Sealed {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, this.#key(key), nonce).setAAD(Buffer.from(label));
    const box = Buffer.concat([nonce, cipher.update(value), cipher.final(), cipher.getAuthTag()]);
    return { key, box: box.toString("base64") };
  }

  open(label: string, sealed: Sealed): string {
    const value = this.tryOpen(label, sealed);
    if (value !== undefined) return value;
    if (!this.#keys.has(sealed.key)) throw new UserError(this.missing(sealed.key));
    throw new UserError(`The stored value of the secret ${label} is damaged. Set it again.`);
  }

  tryOpen(label: string, { key, box }: Sealed): string | undefined {
    const bytes = Buffer.from(box, "base64");
    try {
      const nonce = bytes.subarray(0, NONCE_BYTES);
      const decipher = createDecipheriv(CIPHER, this.#key(key), nonce, { authTagLength: TAG_BYTES });
      decipher.setAAD(Buffer.from(label)).setAuthTag(bytes.subarray(-TAG_BYTES));
      return Buffer.concat([
        decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES)),
        decipher.final(),
      ]).toString();
    } catch {
      return undefined;
    }
  }

  missing(id: string): string {
    return `A controller's ${this.path} lacks the key ${id}. Copy that file from a controller that has it.`;
  }

  #key(id: string): Buffer {
    const key = this.#keys.get(id);
    if (key === undefined) throw new UserError(this.missing(id));
    return key;
  }
}

export function keyUseOf(recorded: KeyUse | undefined, ring: KeyRing): KeyUse {
  const active = recorded?.active ?? ring.ids[0];
  if (active === undefined)
    throw new UserError(`There is no key in ${ring.path}. Remove it, and restart the controller.`);
  return recorded ?? { active, retired: [] };
}

function keyFile(dataDirectory: string): string {
  return join(dataDirectory, "secrets.key");
}

function idOf(hex: string): string {
  return sha256(hex).slice(0, 12);
}

function newKeyLine(): string {
  const hex = randomBytes(32).toString("hex");
  return `${hex} # ${idOf(hex)}, made ${new Date().toISOString()}\n`;
}
