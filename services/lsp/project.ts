import { join } from "node:path";
import { Range } from "vscode-languageserver";
import { isPartOfPolicy } from "../../shared/host/policy-directory.ts";
import { type Draft, DraftChecker } from "../../shared/pipeline/draft/drafts.ts";
import { SETTINGS_FILE } from "../../shared/pipeline/settings/settings.ts";
import type { Diagnostic } from "../../shared/protocol/diagnostic.ts";
import { splitModulePath } from "../../shared/protocol/policy/module-files.ts";
import type { Files } from "../../shared/protocol/policy/policy.ts";
import { standardLibrary } from "../../shared/stdlib/library.ts";
import {
  type CheckResult,
  forEditor,
  type LocatedDiagnostic,
  merged,
  stillInPlace,
  without,
} from "./diagnostics.ts";
import { pathIn, readSaved, sameAs, type SavedPolicy } from "./disk.ts";
import { FullCheck } from "./full-check.ts";
import { Locator } from "./locator.ts";
import type { OpenFile } from "./open-file.ts";
import { withoutInnerPolicies } from "./roots.ts";
import { TreeWatcher } from "./watcher.ts";

/** A checkout or a save is several events. */
const SETTLING_MS = 50;

export interface ProjectListener {
  /** Its files on disk have changed, or its full check has ended. */
  changed(): void;
  failed(error: unknown): void;
}

/** A policy as the editor has it: the files on disk, with the open ones in their places. */
export interface Analysis {
  readonly files: Files;
  /** By their paths in the policy. */
  readonly open: ReadonlyMap<string, OpenFile>;
  readonly draft: Draft;
  readonly locator: Locator;
}

/** One policy that the editor works on. */
export class Project {
  readonly #root: string;
  readonly #checker = new DraftChecker(standardLibrary());
  readonly #watcher: TreeWatcher;
  readonly #fullCheck: FullCheck;
  #timer: NodeJS.Timeout | undefined;
  /** From the last reading that succeeded. */
  #saved: SavedPolicy | undefined;
  /** The open `mosa.yaml` at the last reading. Undefined if another reading is due. */
  #readWith: { readonly settings: Uint8Array | undefined } | undefined;
  /** Why the last reading failed. */
  #problems: readonly Diagnostic[] = [];
  #analysis: Analysis | undefined;
  /** What the last full check found, and the draft of the same files did not. */
  #evaluated: CheckResult | undefined;

  constructor(root: string, listener: ProjectListener) {
    this.#root = root;
    this.#watcher = new TreeWatcher(() => {
      this.#timer ??= setTimeout(() => {
        this.#timer = undefined;
        this.forgetDisk();
        listener.changed();
      }, SETTLING_MS);
    });
    this.#fullCheck = new FullCheck({
      checked: (files, diagnostics) => {
        if (files !== this.#analysis?.files) return;
        this.#evaluated = { files, diagnostics: without(diagnostics, this.#analysis.draft.diagnostics) };
        listener.changed();
      },
      failed: (error) => listener.failed(error),
    });
  }

  get analysis(): Analysis | undefined {
    return this.#analysis;
  }

  forgetDisk(): void {
    this.#readWith = undefined;
  }

  /** Reads the disk, unless nothing has changed there or in the settings, which choose the files. */
  async read(open: readonly OpenFile[]): Promise<void> {
    const settings = open.find(({ location }) => location === join(this.#root, SETTINGS_FILE))?.bytes;
    if (this.#readWith !== undefined && this.#readWith.settings === settings) return;
    this.#readWith = { settings };
    // Watching starts first, so that no change falls between the two.
    this.#watcher.watch(this.#trees);
    const read = await readSaved(this.#root, settings, this.#saved?.files ?? new Map());
    this.#problems = "problems" in read ? read.problems : [];
    if ("problems" in read) return;
    this.#saved = read;
    this.#watcher.watch(read.trees);
  }

  hasInModule({ location }: OpenFile): boolean {
    return splitModulePath(pathIn(this.#trees, location) ?? "") !== undefined;
  }

  async analyse(allOpen: readonly OpenFile[]): Promise<void> {
    const trees = this.#trees;
    const open = new Map<string, OpenFile>();
    const all = new Map(this.#saved?.files);
    const earlier = this.#analysis;
    for (const file of allOpen) {
      const path = pathIn(trees, file.location);
      if (path === undefined) continue;
      open.set(path, file);
      all.set(path, file.bytes);
    }
    for (const [path, bytes] of all) all.set(path, sameAs(earlier?.files.get(path), bytes));
    const files = withoutInnerPolicies(all);
    const locator = new Locator(this.#root, trees, open);
    if (earlier !== undefined && areSame(earlier.files, files)) {
      this.#analysis = { ...earlier, open, locator };
      return;
    }
    this.#fullCheck.cancel();
    const draft = await this.#checker.check(files);
    this.#analysis = { files, open, draft, locator };
    if (draft.loadErrors.length === 0) this.#fullCheck.request(files);
  }

  diagnostics(): LocatedDiagnostic[] {
    if (this.#analysis === undefined) return [];
    const { open, locator } = this.#analysis;
    const [first] = open.values();
    const uri = (open.get(SETTINGS_FILE) ?? first)?.uri;
    if (uri === undefined) return [];
    const fallback = { uri, range: Range.create(0, 0, 0, 0) };
    return this.#found(this.#analysis).map((each) =>
      forEditor(each, (place) => locator.ofPlace(place), fallback),
    );
  }

  close(): void {
    clearTimeout(this.#timer);
    this.#watcher.watch([]);
    this.#fullCheck.close();
  }

  #found({ files, draft }: Analysis): Diagnostic[] {
    // With files missing, a name that is not found says nothing.
    const inText = draft.loadErrors.filter(({ code }) => code !== "missing-module");
    if (this.#saved === undefined) return merged(this.#problems, inText);
    const evaluated = this.#evaluated === undefined ? [] : stillInPlace(this.#evaluated, files);
    return merged(merged(this.#problems, evaluated), draft.diagnostics);
  }

  get #trees(): SavedPolicy["trees"] {
    return this.#saved?.trees ?? [{ directory: this.#root, prefix: "", isOwn: isPartOfPolicy }];
  }
}

function areSame(a: Files, b: Files): boolean {
  return a.size === b.size && [...a].every(([path, bytes]) => b.get(path) === bytes);
}
