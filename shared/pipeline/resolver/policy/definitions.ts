import { isManifest } from "../../../protocol/policy/policy-limits.ts";
import type { Policy } from "../../../protocol/policy/policy.ts";
import { DiagnosticError } from "../../diagnostics/error.ts";
import type { DiagnosticList } from "../../diagnostics/list.ts";
import type { SourceFile, Span } from "../../diagnostics/span.ts";
import { didYouMean, quoted } from "../../diagnostics/wording.ts";
import type { DefinitionNode, Manifest } from "../../parser/ast.ts";
import { decodeSource } from "../../parser/decode.ts";
import { parseManifest } from "../../parser/parse.ts";
import type { TypeIdentity } from "../values/value.ts";
import { CLASS_TYPE, defineFrom, type Definition, EXEC_TYPE } from "./definition.ts";
import { execDefinition } from "./exec-signature.ts";
import { Library } from "./library.ts";
import { NodeBlocks } from "./node-blocks.ts";

const NODE_TYPE: TypeIdentity = { name: "node", key: "node" };
const RESERVED = new Set([
  "exec",
  "class",
  "node",
  "define",
  "if",
  "else",
  "for",
  "in",
  "include",
  "true",
  "false",
  "undef",
]);

/** A policy's manifests, in the order of their paths. */
export function parseManifests(files: Policy["files"], diagnostics: DiagnosticList): Manifest[] {
  const manifests: Manifest[] = [];
  for (const [path, bytes] of [...files]
    .filter(([name]) => isManifest(name))
    .sort(([a], [b]) => (a < b ? -1 : 1))) {
    diagnostics.attempt(() => manifests.push(parseManifest(decodeSource(path, bytes), diagnostics)));
  }
  return manifests;
}

/** All that a policy defines, and the part of the library that it can reach. */
export class Definitions {
  readonly nodes = new NodeBlocks();
  /** The policy's own, in source order. */
  readonly own: Definition[] = [];
  /** Those, and the library's that they lead to. */
  readonly reachable = new Set<Definition>();
  readonly #classes = new Map<string, Definition>();
  readonly #defines = new Map<string, Definition>();
  readonly #exec = execDefinition();
  readonly #library: Library;

  constructor(manifests: readonly Manifest[], library: Policy["library"], diagnostics: DiagnosticList) {
    this.#library = new Library(library);
    for (const node of manifests.flatMap(({ definitions }) => definitions)) {
      diagnostics.attempt(() => this.#add(node, diagnostics));
    }
    for (const definition of this.own) this.reachable.add(definition);
    for (const { node } of this.reachable) {
      for (const name of node.uses.types) {
        if (this.#own(name, node.file) === undefined) this.#library.load(name, diagnostics);
        const used = this.find(name, node.file);
        if (used !== undefined) this.reachable.add(used);
      }
    }
  }

  /** The define, or exec, that a word names in a file. */
  find(name: string, from: SourceFile): Definition | undefined {
    if (name === "exec") return this.#exec;
    const visible = from.library || !name.includes("::");
    return this.#own(name, from) ?? (visible ? this.#library.definition(name) : undefined);
  }

  /** Like `find`, for a reference, which needs no more of a type than its identity. */
  identify(name: string, from: SourceFile): TypeIdentity | undefined {
    if (name === "class") return CLASS_TYPE;
    if (name === "exec") return EXEC_TYPE;
    const standard = from.library || this.#library.offers(name);
    return this.#own(name, from)?.type ?? (standard ? this.#library.identify(name) : undefined);
  }

  classNamed(name: string, span: Span | undefined, origin = ""): Definition {
    const found = this.#classes.get(name);
    if (found !== undefined) return found;
    const asType = this.#defines.has(name) ? `${name} is a define: write ${name} { 'NAME': }.` : undefined;
    const suggestion = asType ?? didYouMean(name, this.#classes.keys());
    throw new DiagnosticError("unknown-class", `There is no class ${quoted(name)}${origin}.`, span, {
      suggestion,
    });
  }

  unknownType(name: string, span: Span): DiagnosticError {
    const asClass = this.#classes.has(name) ? `${name} is a class: write class { '${name}': }.` : undefined;
    const known = ["exec", "class", ...this.#defines.keys(), ...this.#library.publicNames];
    const suggestion = asClass ?? didYouMean(name, known, String);
    return new DiagnosticError("unknown-type", `There is no type ${name}.`, span, { suggestion });
  }

  #own(name: string, from: SourceFile): Definition | undefined {
    return from.library ? undefined : this.#defines.get(name);
  }

  #add(node: DefinitionNode, diagnostics: DiagnosticList): void {
    const [name] = node.names;
    const type =
      node.form === "node"
        ? NODE_TYPE
        : node.form === "class"
          ? CLASS_TYPE
          : { name: name.text, key: name.text };
    const definition = defineFrom(node, type, diagnostics);
    this.own.push(definition);
    if (node.form === "node") {
      for (const pattern of node.names) this.nodes.add(pattern, definition);
      return;
    }
    if (node.form !== "class" && RESERVED.has(name.text)) {
      throw new DiagnosticError(
        "invalid-definition",
        `${name.text} is part of the language, and cannot be defined.`,
        name,
      );
    }
    const [word, table] = node.form === "class" ? ["class", this.#classes] : ["type", this.#defines];
    const earlier = table.get(name.text);
    if (earlier !== undefined) {
      const notes = [{ message: "first defined here", span: earlier.node.names[0] }];
      throw new DiagnosticError("duplicate-definition", `The ${word} ${name.text} is defined twice.`, name, {
        notes,
      });
    }
    table.set(name.text, definition);
  }
}
