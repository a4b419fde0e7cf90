import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { createProtocolConnection, type PublishDiagnosticsParams } from "vscode-languageserver/node";
import { TextDocument } from "vscode-languageserver-textdocument";
import { childEnvironment, MOSA } from "../support/cli.ts";
import { until } from "../support/until.ts";

/** Marks the caret in a test's text. */
export const CARET = "‸";

/** A client of the built `mosa lsp`, with one folder open. Paths start at that folder. */
export class Editor {
  readonly folder;
  readonly server;
  readonly connection;
  /** What the server logged. It logs only its own failures. */
  readonly log: string[] = [];
  readonly #documents = new Map<string, TextDocument>();
  readonly #published = new Map<string, PublishDiagnosticsParams>();
  readonly #waiting = new Set<() => void>();

  private constructor(folder: string, env = {}) {
    this.folder = folder;
    this.server = spawn(process.execPath, [MOSA, "lsp", "--stdio"], {
      env: childEnvironment(env),
      stdio: ["pipe", "pipe", "inherit"],
    });
    this.connection = createProtocolConnection(this.server.stdout, this.server.stdin);
    this.connection.onNotification("textDocument/publishDiagnostics", (message) => {
      this.#published.set(this.#pathOf(message.uri), message);
      for (const wake of this.#waiting) wake();
    });
    this.connection.onNotification("window/logMessage", ({ message }) => {
      this.log.push(message);
      for (const wake of this.#waiting) wake();
    });
    this.connection.listen();
  }

  static async start(folder: string, env = {}) {
    const editor = new Editor(folder, env);
    const rootUri = pathToFileURL(folder).href;
    await editor.connection.sendRequest("initialize", { processId: process.pid, rootUri, capabilities: {} });
    await editor.connection.sendNotification("initialized", {});
    return editor;
  }

  async stop() {
    const exited = once(this.server, "exit");
    await this.connection.sendRequest("shutdown");
    await this.connection.sendNotification("exit");
    return (await exited)[0];
  }

  /** Opens a file or replaces its text, and returns the diagnostics that come at once. */
  async write(path: string, text = readFileSync(join(this.folder, path), "utf8")) {
    if (this.#documents.has(path)) return this.#change(path, { text });
    const uri = this.#uriOf(path);
    this.#documents.set(path, TextDocument.create(uri, "mosa", 1, text));
    const textDocument = { uri, languageId: "mosa", version: 1, text };
    await this.connection.sendNotification("textDocument/didOpen", { textDocument });
    return this.#answer(path, 1);
  }

  /** Inserts text, as a key does. */
  type(path: string, offset: number, text: string) {
    const position = this.#documents.get(path)!.positionAt(offset);
    return this.#change(path, { range: { start: position, end: position }, text });
  }

  async close(path: string) {
    this.#documents.delete(path);
    this.#published.delete(path);
    await this.connection.sendNotification("textDocument/didClose", {
      textDocument: { uri: this.#uriOf(path) },
    });
  }

  /** As the protocol has them. */
  published(path: string) {
    return this.#published.get(path)?.diagnostics ?? [];
  }

  /** Each as its code and the text that it marks. */
  diagnostics(path: string) {
    return this.published(path).map(({ code, range }) =>
      `${code} ${this.#document(path).getText(range)}`.trim(),
    );
  }

  async shows(path: string, expected: string[]) {
    await until(`${path} shows [${expected.join(", ")}]`, () => {
      if (this.diagnostics(path).join() !== expected.join()) throw new Error(this.diagnostics(path).join());
      return true;
    });
  }

  /** Writes a text, and asks about its caret. */
  async ask(method: string, path: string, marked: string) {
    await this.write(path, marked.replace(CARET, ""));
    const position = this.#document(path).positionAt(marked.indexOf(CARET));
    const textDocument = { uri: this.#uriOf(path) };
    return this.connection.sendRequest(`textDocument/${method}`, { textDocument, position });
  }

  /** Each as `path:line text`. */
  async definitions(path: string, marked: string): Promise<string[]> {
    return (await this.ask("definition", path, marked)).map(({ uri, range }) => {
      const target = this.#pathOf(uri);
      return `${target}:${range.start.line + 1} ${this.#document(target).getText(range)}`.trim();
    });
  }

  applied(path: string, edits) {
    return TextDocument.applyEdits(this.#document(path), edits);
  }

  async #change(path: string, change) {
    const document = this.#documents.get(path)!;
    const { uri, version } = TextDocument.update(document, [change], document.version + 1);
    const message = { textDocument: { uri, version }, contentChanges: [change] };
    await this.connection.sendNotification("textDocument/didChange", message);
    return this.#answer(path, version);
  }

  #answer(path: string, version: number) {
    return new Promise<string[]>((resolve, reject) => {
      const look = () => {
        if (this.log.length > 0) reject(new Error(this.log.join("\n")));
        if (this.#published.get(path)?.version !== version) return;
        this.#waiting.delete(look);
        resolve(this.diagnostics(path));
      };
      this.#waiting.add(look);
      look();
    });
  }

  #document(path: string) {
    return (
      this.#documents.get(path) ??
      TextDocument.create("", "", 0, readFileSync(join(this.folder, path), "utf8"))
    );
  }

  #uriOf(path: string) {
    return pathToFileURL(join(this.folder, path)).href;
  }

  #pathOf(uri: string) {
    return relative(this.folder, fileURLToPath(uri));
  }
}
