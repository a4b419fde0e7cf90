import { UserError } from "../../protocol/errors.ts";
import type { StateDirectory } from "./directory.ts";

const FILE = "refreshes.json";

/** The `refresh_only` steps that were refreshed and have yet to run. A change takes effect once it is on disk. */
export class PendingRefreshes {
  private pending: ReadonlySet<string>;
  private lastUpdate = Promise.resolve();

  constructor(private readonly state: StateDirectory) {
    this.pending = new Set(parseNames(state));
  }

  list(): string[] {
    return [...this.pending].sort();
  }

  has(name: string): boolean {
    return this.pending.has(name);
  }

  add(names: readonly string[]): Promise<void> {
    return this.update((pending) => names.forEach((name) => pending.add(name)));
  }

  settle(names: readonly string[]): Promise<void> {
    return this.update((pending) => names.forEach((name) => pending.delete(name)));
  }

  /** One at a time, since a step in the background may end while another starts. */
  private update(change: (pending: Set<string>) => void): Promise<void> {
    const updated = this.lastUpdate.then(async () => {
      const pending = new Set(this.pending);
      change(pending);
      if (pending.size === this.pending.size) return;
      await this.state.write(FILE, `${JSON.stringify([...pending])}\n`);
      this.pending = pending;
    });
    this.lastUpdate = updated.catch(() => {});
    return updated;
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
