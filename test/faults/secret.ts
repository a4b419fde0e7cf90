import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, inflateRawSync } from "node:zlib";
import type { Api } from "./api.ts";
import { SECRET_NAME } from "./policy.ts";

/** The campaign's one secret: gives it new values, and searches for them where they must not be. */
export class Secret {
  /** In every value, after its serial number. */
  readonly #marker = randomBytes(12).toString("hex");
  /** Each at its serial number, acknowledged or not. */
  readonly values = [""];
  readonly leaks = new Set<string>();
  acknowledged = { serial: 0, version: 0 };

  async rotate(api: Api) {
    const serial = this.values.length;
    const value = `${serial}-${this.#marker}`;
    this.values.push(value);
    const { body } = await api.request("PUT", `/v1/secrets/_default/${SECRET_NAME}`, { value });
    this.acknowledged = { serial, version: body.version };
  }

  search(place: string, content: string | Buffer) {
    if (content.includes(this.#marker)) this.leaks.add(place);
  }

  searchFiles(directory: string) {
    for (const name of readdirSync(directory, { recursive: true, encoding: "utf8" })) {
      const path = join(directory, name);
      this.search(
        path,
        orEmpty(() => (statSync(path).isFile() ? readFileSync(path) : Buffer.alloc(0))),
      );
    }
  }

  /** A backup has every record. Binary values are in base64, and large ones are deflated after their first byte. */
  searchBackup(place: string, file: Buffer) {
    const text = orEmpty(() => gunzipSync(file)).toString();
    this.search(place, text);
    for (const [, base64] of text.matchAll(/"base64":"([^"]*)"/g)) {
      const bytes = Buffer.from(base64!, "base64");
      this.search(place, Buffer.concat([bytes, orEmpty(() => inflateRawSync(bytes.subarray(1)))]));
    }
  }
}

/** For a directory or a socket in place of a file, and for bytes that are not compressed. */
function orEmpty(read: () => Buffer) {
  try {
    return read();
  } catch {
    return Buffer.alloc(0);
  }
}
