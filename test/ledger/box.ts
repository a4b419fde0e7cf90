import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { planCatalog, resolveCatalog } from "../../services/cli/local/evaluate.ts";
import { openSession } from "../../services/cli/local/session.ts";
import { describeLeftBehind } from "../../shared/protocol/left-behind.ts";
import { Sandbox } from "../host/harness.ts";
import { type FileTree, writeTree } from "../support/files.ts";

/** A sandbox whose policy has a `mosa.yaml`. */
export class PrunedBox extends Sandbox {
  constructor(files: FileTree = {}, { prune = true } = {}) {
    super(files);
    this.settings("site", prune);
  }

  settings(name: string, prune = true) {
    writeTree(this.policy, { "mosa.yaml": `name: ${name}\nprune: ${prune}\n` });
    return this;
  }

  /** Converges, and gives the names of the steps that changed something. */
  async changes(declarations: string, files?: FileTree) {
    const results = await this.converge(declarations, files);
    return results.filter(({ state }) => state === "changed").map(({ name }) => this.short(name));
  }

  async plan(declarations: string) {
    const session = await openSession(this.declare(declarations).policy, { state: this.state, node: "box" });
    return (await planCatalog(await resolveCatalog(session), session)).plan;
  }

  /** What a plan of the present policy lists, each with its reason. */
  async leftBehind() {
    const session = await openSession(this.policy, { state: this.state, node: "box" });
    const catalog = await resolveCatalog(session);
    const all = catalog.leftBehind(await session.snapshot(catalog));
    return all.map((each) => `${this.short(describeLeftBehind(each))}: ${each.reason}`);
  }

  short(text: string) {
    return text.replaceAll(this.root, "@");
  }

  /** All that is in the root, by path. */
  tree(directory = ""): Record<string, string> {
    const entries = readdirSync(this.path(directory)).flatMap((name) => {
      const relative = join(directory, name);
      const path = this.path(relative);
      const stats = lstatSync(path);
      if (stats.isSymbolicLink()) return [[relative, `-> ${this.short(readlinkSync(path))}`]];
      const attributes = `${(stats.mode & 0o7777).toString(8)} ${stats.uid}:${stats.gid}`;
      if (!stats.isDirectory()) return [[relative, `${attributes} ${readFileSync(path, "latin1")}`]];
      return [[`${relative}/`, attributes], ...Object.entries(this.tree(relative))];
    });
    return Object.fromEntries(entries);
  }
}
