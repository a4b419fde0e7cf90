import { matchesGlob } from "../../../protocol/glob.ts";
import { DiagnosticError } from "../../diagnostics/error.ts";
import type { Span } from "../../diagnostics/span.ts";
import { quoted } from "../../diagnostics/wording.ts";

export const DATA_EXTENSION = /\.(?:ya?ml|json)$/;

/** Such as `${facts.os.family}`. */
export interface LayerVariable {
  readonly root: "facts" | "node";
  readonly keys: readonly [string, ...string[]];
}

/** One path under `data` in `mosa.yaml`. */
export interface Layer {
  readonly text: string;
  readonly parts: readonly (string | LayerVariable)[];
  /** The path, with `*` for each variable. */
  readonly glob: string;
  readonly span: Span;
}

const VARIABLE = /^(?:facts(?:\.[\w:-]+)+|node\.(?:name|environment|tags|normal(?:\.[\w:-]+)+))$/;
const VARIABLES = "${node.name}, ${node.environment}, ${node.tags}, ${node.normal.KEY} or ${facts.KEY}";

export function parseLayer(text: string, span: Span): Layer {
  const refuse = (reason: string, suggestion?: string): DiagnosticError =>
    new DiagnosticError("invalid-setting", `The layer ${quoted(text)} ${reason}.`, span, { suggestion });
  const parts = text.split(/\$\{\s*\$?(.*?)\s*\}/).map((part, index): string | LayerVariable => {
    if (index % 2 === 1) {
      if (!VARIABLE.test(part)) throw refuse(`cannot use ${quoted(part)}`, `Use ${VARIABLES}.`);
      const [root, first = "", ...rest] = part.split(".");
      return { root: root === "facts" ? root : "node", keys: [first, ...rest] };
    }
    if (/[$%{}*?\\]/.test(part)) throw refuse("is no plain path", `Its variables are ${VARIABLES}.`);
    return part;
  });
  const glob = parts.map((part) => (typeof part === "string" ? part : "*")).join("");
  if (/^\.|(?:^|\/)\.{0,2}\//.test(glob))
    throw refuse("is not a path from the policy's root", "Write it as in data/common.yaml.");
  if (!DATA_EXTENSION.test(glob)) throw refuse("does not end in .yaml, .yml or .json");
  return { text, parts, glob, span };
}

/** A module's layer, with the paths that its files have among the policy's. */
export function layerBelow(prefix: string, { text, parts, glob, span }: Layer): Layer {
  return { text: prefix + text, parts: [prefix, ...parts], glob: prefix + glob, span };
}

export function isFixed({ parts }: Layer): boolean {
  return parts.every((part) => typeof part === "string");
}

export function usesFacts({ parts }: Layer): boolean {
  return parts.some((part) => typeof part !== "string" && part.root === "facts");
}

/** Whether the layer names this path for some node. A variable stands for a part of one name. */
export function mayName({ glob }: Layer, path: string): boolean {
  const [patterns, names] = [glob.split("/"), path.split("/")];
  return (
    patterns.length === names.length &&
    patterns.every((pattern, index) => matchesGlob(pattern, names[index] ?? ""))
  );
}

/** A node reports its own facts, so they must not lead it to a file that an operator's choice leads to. */
export function ownerOf(path: string, layer: Layer, layers: readonly Layer[]): Layer | undefined {
  if (!usesFacts(layer)) return undefined;
  return layers.find(
    (other) => other.span.file === layer.span.file && !usesFacts(other) && mayName(other, path),
  );
}
