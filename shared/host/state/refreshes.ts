import { UserError } from "../../protocol/errors.ts";
import type { StateDirectory } from "./directory.ts";

const FILE = "refreshes.json";

/** The `refresh_only` steps that were refreshed and have yet to run. A change takes effect once it is on disk. */
export class PendingRefreshes {
  private pending: ReadonlySet<string>;

  constructor(private readonly state: StateDirectory) {
    this.pending = new Set(parseNames(state));
  }

  list(): string[] {
    return [...this.pending].sort();
  }

  has(name: string): boolean {
    return this.pending.has(name);
  }

  async add(names: readonly string[]): Promise<void> {
    if (names.some((name) => !this.pending.has(name))) await this.save(new Set([...this.pending, ...names]));
  }

  async settle(names: readonly string[]): Promise<void> {
    if (!names.some((name) => this.pending.has(name))) return;
    const rest = new Set(this.pending);
    for (const name of names) rest.delete(name);
    await this.save(rest);
  }

  private async save(pending: ReadonlySet<string>): Promise<void> {
    await this.state.write(FILE, `${JSON.stringify([...pending])}\n`);
    this.pending = pending;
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
    `${state.path}/${FILE} is damaged: it should be a JSON list of the refreshes that are pending.`,
  );
}
