import { setImmediate as nextTask } from "node:timers/promises";
import type { Diagnostic, PublishDiagnosticsParams } from "vscode-languageserver";
import { append } from "../../shared/pipeline/multimap.ts";
import type { OpenFile } from "./open-file.ts";
import { type Analysis, Project } from "./project.ts";
import { folderOf, rootsAbove } from "./roots.ts";

export interface WorkspaceListener {
  publish(diagnostics: PublishDiagnosticsParams): void;
  failed(error: unknown): void;
}

/** The editor's open files, and the policies that they belong to. A policy is kept while one of its files is open. */
export class EditorWorkspace {
  readonly #listener: WorkspaceListener;
  readonly #open = new Map<string, OpenFile>();
  readonly #folders = new Set<string>();
  /** By their roots. */
  #projects = new Map<string, Project>();
  /** By the files' URIs. */
  #owners = new Map<string, Project>();
  /** What was last sent for each URI, as JSON. */
  readonly #published = new Map<string, string>();
  #updates: Promise<void> = Promise.resolve();
  #isUpdateQueued = false;

  constructor(listener: WorkspaceListener) {
    this.#listener = listener;
  }

  changeFolders(added: readonly string[], removed: readonly string[]): void {
    for (const folder of removed) this.#folders.delete(folder);
    for (const folder of added) this.#folders.add(folder);
    this.#queueUpdate();
  }

  change(file: OpenFile): void {
    this.#open.set(file.uri, file);
    this.#queueUpdate();
  }

  close(uri: string): void {
    this.#open.delete(uri);
    this.readDisk();
  }

  readDisk(): void {
    for (const project of this.#projects.values()) project.forgetDisk();
    this.#queueUpdate();
  }

  /** The policy of an open file, and the file's path in it, once every change so far has been taken in. */
  async analysisOf(uri: string): Promise<{ analysis: Analysis; path: string } | undefined> {
    await this.#updates;
    const analysis = this.#owners.get(uri)?.analysis;
    const [path] = [...(analysis?.open ?? [])].find(([, file]) => file.uri === uri) ?? [];
    return analysis && path !== undefined ? { analysis, path } : undefined;
  }

  /** Updates run one at a time, and each takes in all the changes that came before its start. */
  #queueUpdate(): void {
    if (this.#isUpdateQueued) return;
    this.#isUpdateQueued = true;
    this.#updates = this.#updates
      .then(async () => {
        await nextTask();
        this.#isUpdateQueued = false;
        await this.#update([...this.#open.values()]);
      })
      .catch((error: unknown) => this.#listener.failed(error));
  }

  async #update(open: readonly OpenFile[]): Promise<void> {
    const consulted = new Set<Project>();
    const owners = new Map<string, Project>();
    for (const file of open) {
      const owner = await this.#ownerOf(file, open, consulted);
      if (owner !== undefined) owners.set(file.uri, owner);
    }
    for (const project of this.#projects.values()) if (!consulted.has(project)) project.close();
    this.#projects = new Map([...this.#projects].filter(([, project]) => consulted.has(project)));
    this.#owners = owners;
    for (const project of new Set(owners.values())) await project.analyse(open);
    this.#publish(open);
  }

  /** A module is checked as a part of the policy that uses it, if that lies around it or is open too. */
  async #ownerOf(
    file: OpenFile,
    open: readonly OpenFile[],
    consulted: Set<Project>,
  ): Promise<Project | undefined> {
    const consult = async (root: string): Promise<Project> => {
      const project = this.#projects.get(root) ?? this.#addProject(root);
      consulted.add(project);
      await project.read(open);
      return project;
    };
    const [nearest, ...outer] = rootsAbove(file.location, open);
    const users = [...this.#projects].flatMap(([root, project]) => (project.hasInModule(file) ? root : []));
    for (const root of [...outer, ...users]) {
      const project = await consult(root);
      if (project.hasInModule(file)) return project;
    }
    if (nearest !== undefined) return consult(nearest);
    // An editor may send any YAML file, and that is no reason to read its whole folder.
    return file.location.endsWith(".ms") ? consult(folderOf(file.location, [...this.#folders])) : undefined;
  }

  #addProject(root: string): Project {
    const project = new Project(root, {
      changed: () => this.#queueUpdate(),
      failed: (error) => this.#listener.failed(error),
    });
    this.#projects.set(root, project);
    return project;
  }

  #publish(open: readonly OpenFile[]): void {
    const found = [...new Set(this.#owners.values())].flatMap((project) => project.diagnostics());
    const byUri = new Map<string, Diagnostic[]>();
    // Two policies may share a module.
    for (const { uri, diagnostic } of new Map(found.map((each) => [JSON.stringify(each), each])).values())
      append(byUri, uri, diagnostic);
    const versions = new Map(open.map(({ uri, version }) => [uri, version]));
    for (const uri of new Set([...versions.keys(), ...byUri.keys(), ...this.#published.keys()])) {
      const message = { uri, version: versions.get(uri), diagnostics: byUri.get(uri) ?? [] };
      const json = JSON.stringify(message);
      if (json !== this.#published.get(uri)) this.#listener.publish(message);
      if (versions.has(uri) || byUri.has(uri)) this.#published.set(uri, json);
      else this.#published.delete(uri);
    }
  }
}
