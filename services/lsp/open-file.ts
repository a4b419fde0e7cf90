import { realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Position } from "vscode-languageserver";
import type { TextDocument } from "vscode-languageserver-textdocument";

const BYTE_ORDER_MARK = "\ufeff";

/** One version of a file that the editor has open. */
export interface OpenFile {
  readonly uri: string;
  readonly version: number;
  /** Its path as the editor spells it. */
  readonly spelled: string;
  /** The same, with no link among its directories. */
  readonly location: string;
  readonly bytes: Uint8Array;
  /** Whether the editor counts a byte order mark as the first line's first character. */
  readonly hasMark: boolean;
}

export function openFileOf(document: TextDocument): OpenFile | undefined {
  const { uri, version } = document;
  const spelled = pathOfUri(uri);
  if (spelled === undefined) return undefined;
  const text = document.getText();
  const location = join(realPath(dirname(spelled)), basename(spelled));
  return {
    uri,
    version,
    spelled,
    location,
    bytes: Buffer.from(text),
    hasMark: text.startsWith(BYTE_ORDER_MARK),
  };
}

/** Undefined unless it names a local file. */
export function pathOfUri(uri: string): string | undefined {
  try {
    return fileURLToPath(uri);
  } catch {
    return undefined;
  }
}

/** A directory that does not exist yet is taken as it is written. */
export function realPath(directory: string): string {
  try {
    return realpathSync(directory);
  } catch {
    const parent = dirname(directory);
    return parent === directory ? directory : join(realPath(parent), basename(directory));
  }
}

/** A text as the pipeline reads it: with no byte order mark, and with plain line ends. */
export function plainText(text: string): string {
  return text.slice(text.startsWith(BYTE_ORDER_MARK) ? 1 : 0).replace(/\r\n?/g, "\n");
}

/** The offset of a position in the document's plain text. */
export function plainOffset(document: TextDocument, position: Position): number {
  return plainText(document.getText().slice(0, document.offsetAt(position))).length;
}
