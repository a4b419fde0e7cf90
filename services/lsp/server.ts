import {
  type Connection,
  createConnection,
  DidChangeWorkspaceFoldersNotification,
  DocumentFormattingRequest,
  type InitializeParams,
  type ServerCapabilities,
  type TextDocumentPositionParams,
  TextDocuments,
  TextDocumentSyncKind,
} from "vscode-languageserver/node";
import { TextDocument } from "vscode-languageserver-textdocument";
import { SourceFile } from "../../shared/pipeline/diagnostics/span.ts";
import { messageOf } from "../../shared/protocol/errors.ts";
import { MOSA_VERSION } from "../../shared/protocol/version.ts";
import { Manual } from "../../shared/reference/manual.ts";
import type { Caret } from "./features/caret.ts";
import { complete } from "./features/completion.ts";
import { definitionsAt } from "./features/definition.ts";
import { formattingEdits } from "./features/formatting.ts";
import { hoverAt } from "./features/hover.ts";
import type { Locator } from "./locator.ts";
import { openFileOf, pathOfUri, plainOffset, plainText, realPath } from "./open-file.ts";
import { EditorWorkspace } from "./workspace.ts";

const CAPABILITIES: ServerCapabilities = {
  positionEncoding: "utf-16",
  textDocumentSync: { openClose: true, change: TextDocumentSyncKind.Incremental, save: true },
  completionProvider: { triggerCharacters: ["$", ".", "'", '"', "[", "/"] },
  hoverProvider: true,
  definitionProvider: true,
  workspace: { workspaceFolders: { supported: true, changeNotifications: true } },
};

/** Serves one editor. The process ends when the editor says so, or closes the input. */
export function startLanguageServer(input: NodeJS.ReadableStream, output: NodeJS.WritableStream): void {
  const connection = createConnection(input, output);
  const documents = new TextDocuments(TextDocument);
  const workspace = new EditorWorkspace({
    publish: (diagnostics) => void connection.sendDiagnostics(diagnostics),
    failed: (error) => connection.console.error((error instanceof Error && error.stack) || messageOf(error)),
  });
  followEditor(connection, documents, workspace);
  answerRequests(connection, documents, workspace);
  documents.listen(connection);
  connection.listen();
}

function followEditor(
  connection: Connection,
  documents: TextDocuments<TextDocument>,
  workspace: EditorWorkspace,
): void {
  connection.onInitialize((editor: InitializeParams) => {
    workspace.changeFolders(directoriesOf(editor.workspaceFolders ?? [{ uri: editor.rootUri ?? "" }]), []);
    // An editor that also sends data files and templates must not take this server for their formatter.
    const canNarrow = editor.capabilities.textDocument?.formatting?.dynamicRegistration === true;
    const documentSelector = [{ pattern: "**/*.ms" }];
    if (canNarrow)
      connection.onInitialized(
        () => void connection.client.register(DocumentFormattingRequest.type, { documentSelector }),
      );
    const capabilities = { ...CAPABILITIES, documentFormattingProvider: !canNarrow };
    return { capabilities, serverInfo: { name: "mosa", version: MOSA_VERSION } };
  });
  connection.onNotification(DidChangeWorkspaceFoldersNotification.type, ({ event: { added, removed } }) =>
    workspace.changeFolders(directoriesOf(added), directoriesOf(removed)),
  );
  connection.onDidChangeWatchedFiles(() => workspace.readDisk());
  documents.onDidChangeContent(({ document }) => {
    const file = openFileOf(document);
    if (file !== undefined) workspace.change(file);
  });
  documents.onDidSave(() => workspace.readDisk());
  documents.onDidClose(({ document }) => workspace.close(document.uri));
}

function directoriesOf(folders: readonly { readonly uri: string }[]): string[] {
  return folders.flatMap(({ uri }) => pathOfUri(uri) ?? []).map(realPath);
}

function answerRequests(
  connection: Connection,
  documents: TextDocuments<TextDocument>,
  workspace: EditorWorkspace,
): void {
  const manual = new Manual();
  const atCaret =
    <T>(answer: (caret: Caret, locator: Locator) => T) =>
    async ({ textDocument: { uri }, position }: TextDocumentPositionParams): Promise<T | null> => {
      const document = documents.get(uri);
      if (document === undefined || !isManifestUri(uri)) return null;
      const [text, offset] = [plainText(document.getText()), plainOffset(document, position)];
      const found = await workspace.analysisOf(uri);
      if (found === undefined) return null;
      const { draft, locator } = found.analysis;
      return answer(
        { policy: draft.policy, manual, file: new SourceFile(found.path, text), offset },
        locator,
      );
    };
  connection.onCompletion(
    atCaret((caret, locator) => {
      const { replaced, items } = complete(caret);
      const range = locator.ofSpan(replaced)?.range;
      return items.map(({ insertText, ...item }) => ({
        ...item,
        textEdit: range && { range, newText: insertText ?? item.label },
      }));
    }),
  );
  connection.onHover(
    atCaret((caret, locator) => {
      const found = hoverAt(caret);
      if (found === undefined) return null;
      return { contents: { kind: "markdown", value: found.text }, range: locator.ofSpan(found.span)?.range };
    }),
  );
  connection.onDefinition(
    atCaret((caret, locator) => definitionsAt(caret).flatMap((span) => locator.ofSpan(span) ?? [])),
  );
  connection.onDocumentFormatting(({ textDocument: { uri } }) => {
    const document = documents.get(uri);
    return document && isManifestUri(uri) ? formattingEdits(document) : null;
  });
}

function isManifestUri(uri: string): boolean {
  return uri.endsWith(".ms");
}
