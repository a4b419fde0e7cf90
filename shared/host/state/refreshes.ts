import { UserError } from "../../protocol/errors.ts";
import type { StateDirectory } from "./directory.ts";

const FILE = "refreshes.json";

/** The `refresh_only` steps that are owed a run. Every change is on disk before it counts. */
export class Refreshes {
  private owed: ReadonlySet<string>;

  constructor(private readonly state: StateDirectory) {
    this.owed = new Set(parseNames(state));
  }

  list(): string[] {
    return [...this.owed].sort();
  }

  has(name: string): boolean {
    return this.owed.has(name);
  }

  async owe(names: readonly string[]): Promise<void> {
    if (names.some((name) => !this.owed.has(name))) await this.save(new Set([...this.owed, ...names]));
  }

  async settle(names: readonly string[]): Promise<void> {
    if (!names.some((name) => this.owed.has(name))) return;
    const rest = new Set(this.owed);
    for (const name of names) rest.delete(name);
    await this.save(rest);
  }

  private async save(owed: ReadonlySet<string>): Promise<void> {
    await this.state.write(FILE, `${JSON.stringify([...owed])}\n`);
    this.owed = owed;
  }
}

function parseNames(state: StateDirectory): string[] {
  const text = state.read(FILE) ?? "[]";
  try {
    const names: unknown = JSON.parse(text);
    if (Array.isArray(names) && names.every((name) => typeof name === "string")) return names;
  } catch {
    // Reported below, like any other damage.
  }
  throw new UserError(
    `${state.path}/${FILE} is damaged: it should be a JSON list of the refreshes that are owed.`,
  );
}
