import { DiagnosticError } from "../diagnostics/error.ts";
import { SourceFile } from "../diagnostics/span.ts";

/** Decodes UTF-8 or UTF-16, drops a byte order mark, and turns all line ends into `\n`. */
export function decodeSource(path: string, bytes: Uint8Array, library = false): SourceFile {
  const encoding = encodingOf(bytes);
  let text: string;
  try {
    text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw undecodable(path, new TextDecoder(encoding).decode(bytes), "\ufffd");
  }
  if (text.includes("\0")) throw undecodable(path, text, "\0");
  return new SourceFile(path, withPlainLineEnds(text), library);
}

function encodingOf([first, second]: Uint8Array): string {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second !== undefined)) return "utf-16be";
  return "utf-8";
}

function withPlainLineEnds(text: string): string {
  return text.includes("\r") ? text.replace(/\r\n?/g, "\n") : text;
}

function undecodable(path: string, text: string, badCharacter: string): DiagnosticError {
  const file = new SourceFile(path, withPlainLineEnds(text));
  const start = Math.max(0, file.text.indexOf(badCharacter));
  return new DiagnosticError(
    "encoding",
    `${path} is not text in UTF-8 or UTF-16.`,
    { file, start, end: start + 1 },
    { suggestion: "Save it with the encoding UTF-8." },
  );
}
