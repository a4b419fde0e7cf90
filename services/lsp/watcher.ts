import { type FSWatcher, readdirSync, watch } from "node:fs";
import { join } from "node:path";
import { POLICY_LIMITS } from "../../shared/protocol/policy/policy-limits.ts";
import type { SourceTree } from "./disk.ts";

/** Watches a policy's directories, since not every editor does. Node's recursive watch would take in `.git` too. */
export class TreeWatcher {
  readonly #onChange: () => void;
  #watchers: FSWatcher[] = [];

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  /** Replaces what was watched before. */
  watch(trees: readonly SourceTree[]): void {
    const earlier = this.#watchers;
    this.#watchers = [];
    for (const tree of trees) this.#add(tree, "");
    for (const watcher of earlier) watcher.close();
  }

  #add(tree: SourceTree, prefix: string): void {
    if (this.#watchers.length >= POLICY_LIMITS.files) return;
    const directory = join(tree.directory, prefix);
    try {
      const watcher = watch(directory, { persistent: false }, (_, name) => {
        if (name === null || tree.isOwn(prefix + name)) this.#onChange();
      });
      this.#watchers.push(watcher.on("error", () => watcher.close()));
      for (const entry of readdirSync(directory, { withFileTypes: true })) {
        const path = `${prefix}${entry.name}/`;
        if (entry.isDirectory() && tree.isOwn(path)) this.#add(tree, path);
      }
    } catch {
      // The directory is gone or unreadable, which reading the policy reports, or the system has no watch left.
      // Saving a file reads the policy again in any case.
    }
  }
}
