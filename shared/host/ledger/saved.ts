import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../protocol/errors.ts";
import { type Hash, sha256 } from "../../protocol/hash.ts";
import { NO_ROOM, SAVED_LIMITS } from "../../protocol/ledger.ts";
import type { ContentKeeper } from "../../stdlib/descriptors/thing.ts";
import type { Workspace } from "../files/change.ts";
import { ifExists } from "../files/errors.ts";

/** The contents that Mosa has replaced, each in a file that is named after its hash. */
export class SavedContents implements ContentKeeper {
  #bytes: number | undefined;
  #workspace: Workspace | undefined;

  constructor(private readonly directory: string) {}

  /** Whether a file within the size limit may find no room. */
  get isFull(): boolean {
    return this.#used() + SAVED_LIMITS.fileBytes > SAVED_LIMITS.totalBytes;
  }

  async put(content: Uint8Array): Promise<void> {
    const hash = sha256(content);
    if (this.get(hash) !== undefined) return;
    if (this.#used() + content.length > SAVED_LIMITS.totalBytes) throw new UserError(NO_ROOM);
    this.#bytes = this.#used() + content.length;
    const [{ writeFile }, { Workspace }] = await Promise.all([
      import("../files/write-file.ts"),
      import("../files/change.ts"),
    ]);
    const workspace = (this.#workspace ??= new Workspace());
    mkdirSync(this.directory, { recursive: true, mode: 0o700 });
    await writeFile(join(this.directory, hash), content, { mode: 0o600, plain: true, workspace });
  }

  get(hash: Hash): Uint8Array | undefined {
    const path = join(this.directory, hash);
    const content = /^[0-9a-f]{64}$/.test(hash) && existsSync(path) ? readFileSync(path) : undefined;
    return content && sha256(content) === hash ? content : undefined;
  }

  /** Deletes all the others. */
  keepOnly(hashes: ReadonlySet<unknown>): void {
    for (const name of this.#names())
      if (!hashes.has(name)) rmSync(join(this.directory, name), { force: true, recursive: true });
    this.#bytes = undefined;
  }

  #used(): number {
    return (this.#bytes ??= this.#names().reduce(
      (sum, name) => sum + statSync(join(this.directory, name)).size,
      0,
    ));
  }

  #names(): string[] {
    return ifExists(() => readdirSync(this.directory)) ?? [];
  }
}
