import { posix } from "node:path";
import type { Files } from "../../../protocol/policy/policy.ts";
import { DiagnosticError, overLimit } from "../../diagnostics/error.ts";
import type { SourceFile, Span } from "../../diagnostics/span.ts";
import { didYouMean, quoted } from "../../diagnostics/wording.ts";
import { LIMITS } from "../../limits.ts";
import { decodeSource } from "../../parser/decode.ts";
import type { Meter } from "../values/budget.ts";
import { expandBraces, pathsMatching } from "./file-glob.ts";

/** A policy's files, as its functions read them. No path leads outside the policy. */
export class PolicyFiles {
  readonly #files: Files;
  readonly #texts = new Map<Uint8Array, SourceFile>();
  #ownPaths: readonly string[] | undefined;

  constructor(files: Files) {
    this.#files = files;
  }

  get paths(): string[] {
    return [...this.#files.keys()];
  }

  has(path: string): boolean {
    return this.#files.has(path);
  }

  bytes(path: string, span: Span): Uint8Array {
    const normal = pathInside(path, span);
    const bytes = this.#files.get(normal);
    if (bytes !== undefined) return bytes;
    throw new DiagnosticError("missing-file", `The policy has no file ${quoted(path)}.`, span, {
      suggestion: this.#suggestionFor(normal),
    });
  }

  /** The sorted paths that a glob matches. */
  matching(glob: string, meter: Meter): string[] {
    const paths = (this.#ownPaths ??= this.paths.filter((path) => !path.startsWith(".")));
    const globs = expandBraces(glob, meter).map((each) => pathInside(each, meter.span));
    return [...new Set(globs.flatMap((each) => pathsMatching(each, paths, meter)))].sort();
  }

  /** Returns the same object for the same file, so that engines can use it as a cache key. */
  text(path: string, span: Span): SourceFile {
    const bytes = this.bytes(path, span);
    if (bytes.length > LIMITS.parsedBytes)
      throw overLimit(`${quoted(path)} has too many bytes to be parsed`, LIMITS.parsedBytes, span);
    const file = this.#texts.get(bytes) ?? decodeSource(posix.normalize(path), bytes);
    this.#texts.set(bytes, file);
    return file;
  }

  #suggestionFor(path: string): string | undefined {
    if (path.startsWith("."))
      return "Dot-files at a policy's root are no part of it. Move it into a directory, as in 'files/.bashrc'.";
    const elsewhere = [...this.#files.keys()].find((other) => posix.basename(other) === posix.basename(path));
    return elsewhere === undefined
      ? didYouMean(path, this.#files.keys())
      : `Did you mean ${quoted(elsewhere)}?`;
  }
}

/** A path in its normal form. Throws if it leads outside the policy. */
function pathInside(path: string, span: Span): string {
  const normal = posix.normalize(path);
  if (!normal.startsWith("/") && normal !== ".." && !normal.startsWith("../")) return normal;
  const suggestion = "Paths start at the policy's root, as in 'files/motd'.";
  throw new DiagnosticError("invalid-path", `${quoted(path)} is outside the policy.`, span, { suggestion });
}
