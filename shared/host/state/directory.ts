import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { UserError } from "../../protocol/errors.ts";
import { explained, isMissing } from "../files/errors.ts";

const STATE_FORMAT = 1;

/** Where the executor keeps what must outlive it. Others, such as the agent, may keep their own files in it. */
export class StateDirectory {
  readonly journal: string;
  readonly locks: string;
  readonly processes: string;

  constructor(readonly path: string) {
    this.journal = join(path, "journal");
    this.locks = join(path, "locks");
    this.processes = join(path, "processes");
  }

  /** Undefined if the file is missing. */
  read(name: string): string | undefined {
    return this.readBytes(name)?.toString();
  }

  readBytes(name: string): Buffer | undefined {
    try {
      return readFileSync(join(this.path, name));
    } catch (error) {
      if (isMissing(error)) return undefined;
      throw explained(error, `read the state directory ${this.path}`);
    }
  }

  async write(name: string, text: string): Promise<void> {
    const { writeFile } = await import("../files/write-file.ts");
    await writeFile(join(this.path, name), Buffer.from(text), { mode: 0o600, plain: true });
  }

  checkFormat(): void {
    const format = this.read("format")?.trim() ?? String(STATE_FORMAT);
    if (format === String(STATE_FORMAT)) return;
    throw new UserError(
      /^\d+$/.test(format)
        ? `The state directory ${this.path} has format ${format}, and this version of Mosa reads format ${STATE_FORMAT}. Upgrade Mosa.`
        : `${join(this.path, "format")} does not hold a format number. Is ${this.path} Mosa's state directory?`,
    );
  }

  create(): void {
    this.checkFormat();
    try {
      for (const directory of [this.path, this.journal, this.locks, this.processes])
        ensureDirectory(directory, 0o700);
    } catch (error) {
      throw explained(error, `create the state directory ${this.path}`);
    }
  }

  /** Call it before anything else is stored. */
  async writeFormat(): Promise<void> {
    if (!existsSync(join(this.path, "format"))) await this.write("format", `${STATE_FORMAT}\n`);
  }
}

/** Node's own recursive `mkdir` never returns for some paths, such as one in /proc. */
function ensureDirectory(path: string, mode: number): void {
  if (existsSync(path)) return;
  ensureDirectory(dirname(path), 0o755);
  try {
    mkdirSync(path, mode);
  } catch (error) {
    if (!existsSync(path)) throw error;
  }
}
