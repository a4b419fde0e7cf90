import type { Files } from "../../../protocol/policy/policy.ts";
import type { DiagnosticList } from "../../diagnostics/list.ts";
import type { SourceFile } from "../../diagnostics/span.ts";
import type { Edition } from "../../edition.ts";
import { decodeSource } from "../../parser/decode.ts";
import { parseManifest } from "../../parser/parse.ts";
import type { TypeIdentity } from "../values/value.ts";
import { definitionOf, type Definition } from "./definition.ts";

/** The standard types. A file is parsed only when one of its types is declared. */
export class Library {
  readonly #files = new Map<string, SourceFile>();
  readonly #definitions = new Map<string, Definition>();
  readonly #identities = new Map<string, TypeIdentity>();
  readonly #parsed = new Set<SourceFile>();
  readonly #edition: Edition;

  constructor(files: Files, edition: Edition) {
    this.#edition = edition;
    for (const [path, bytes] of files) {
      const file = decodeSource(`<library>/${path}`, bytes, true);
      for (const [, name = ""] of file.text.matchAll(/^define\s+\w+\s+([\w:]+)/gm))
        this.#files.set(name, file);
    }
  }

  /** The types that a policy may use. A name with `::` is private to the library. */
  get publicNames(): string[] {
    return [...this.#files.keys()].filter((name) => !name.includes("::"));
  }

  offers(name: string): boolean {
    return this.#files.has(name) && !name.includes("::");
  }

  /** Always the same object, whose key a map finds without comparing its text. */
  identify(name: string): TypeIdentity {
    const identity = this.#identities.get(name) ?? { name, key: `library ${name}` };
    if (this.#files.has(name)) this.#identities.set(name, identity);
    return identity;
  }

  load(name: string, diagnostics: DiagnosticList): void {
    const file = this.#files.get(name);
    if (file === undefined || this.#parsed.has(file)) return;
    this.#parsed.add(file);
    for (const syntax of parseManifest(file, diagnostics).definitions) {
      const [{ text }] = syntax.names;
      this.#definitions.set(text, definitionOf(syntax, this.identify(text), this.#edition, diagnostics));
    }
  }

  /** Finds only the types that `load` has parsed. */
  definition(name: string): Definition | undefined {
    return this.#definitions.get(name);
  }
}
