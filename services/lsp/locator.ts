import { relative, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { Location } from "vscode-languageserver";
import type { Span } from "../../shared/pipeline/diagnostics/span.ts";
import type { Place } from "../../shared/protocol/diagnostic.ts";
import { locationIn, type SourceTree } from "./disk.ts";
import { type OpenFile, realPath } from "./open-file.ts";

type LineAndColumn = Pick<Place, "line" | "column">;

/** Turns places in a policy into the editor's. Both count UTF-16 units, and agree on where lines end. */
export class Locator {
  readonly #root: string;
  readonly #spelledRoot: string;
  readonly #trees: readonly SourceTree[];
  readonly #open: ReadonlyMap<string, OpenFile>;

  /** `open` has the policy's open files, by their paths in it. */
  constructor(root: string, trees: readonly SourceTree[], open: ReadonlyMap<string, OpenFile>) {
    this.#root = root;
    this.#trees = trees;
    this.#open = open;
    // If the editor came to the policy through a link, it would take a real path for another file.
    const spellings = [...open.values()].map(({ spelled, location }) =>
      resolve(spelled, relative(location, root)),
    );
    this.#spelledRoot = spellings.find((each) => realPath(each) === root) ?? root;
  }

  ofSpan({ file, start, end }: Span): Location | undefined {
    return this.#locate(file.path, file.lineAndColumn(start), file.lineAndColumn(end));
  }

  ofPlace({ file, line, column, length }: Place): Location | undefined {
    return this.#locate(file, { line, column }, { line, column: column + length });
  }

  #locate(path: string, from: LineAndColumn, to: LineAndColumn): Location | undefined {
    const open = this.#open.get(path);
    const uri = open?.uri ?? this.#uriOf(path);
    const position = ({ line, column }: LineAndColumn): Location["range"]["start"] => ({
      line: line - 1,
      character: line === 1 && open?.hasMark ? column : column - 1,
    });
    return uri === undefined ? undefined : { uri, range: { start: position(from), end: position(to) } };
  }

  #uriOf(path: string): string | undefined {
    const location = locationIn(this.#trees, path);
    if (location === undefined) return undefined;
    const inside = relative(this.#root, location);
    return pathToFileURL(inside.startsWith("../") ? location : resolve(this.#spelledRoot, inside)).href;
  }
}
