import { DiagnosticError, overLimit, type RawNote } from "../../diagnostics/error.ts";
import type { Span } from "../../diagnostics/span.ts";
import { shortened } from "../../diagnostics/wording.ts";
import { LIMITS } from "../../limits.ts";
import {
  type Declaration,
  isInternal,
  type Instantiation,
  type Ownership,
  referenceTo,
  spanOf,
  writtenAs,
} from "../declaration.ts";
import type { Definition } from "../binder/definition.ts";
import type { TypeIdentity, Value } from "../values/value.ts";

const NO_VALUES: readonly Value[] = [];

/** An `include`, or with no span an entry of the run list. */
export interface Inclusion extends Ownership {
  readonly site?: undefined;
  readonly span: Span | undefined;
}

/** Every declaration of one evaluation, by type and name. */
export class Registry {
  /** By id. */
  readonly all: Declaration[] = [];
  readonly #byType = new Map<string, Map<string, Declaration>>();

  readonly #keepsValues: boolean;

  /** Without `keepsValues` most argument values are dropped, since they would take most of the memory. */
  constructor(keepsValues: boolean) {
    this.#keepsValues = keepsValues;
  }

  named({ key }: TypeIdentity): Map<string, Declaration> {
    let named = this.#byType.get(key);
    if (named === undefined) this.#byType.set(key, (named = new Map()));
    return named;
  }

  /** Whether this many more declarations can be added directly inside the given one without passing a limit. */
  hasRoom(count: number, { depth }: Declaration): boolean {
    return this.all.length + count <= LIMITS.declarations && depth < LIMITS.declarationDepth;
  }

  add(definition: Definition, names: readonly string[], how: Instantiation | Inclusion): Declaration {
    const { owner, item, site } = how;
    const includedAt = how.site === undefined ? how.span : undefined;
    const values =
      how.site !== undefined && (this.#keepsValues || definition.syntax.form !== "single")
        ? how.values
        : NO_VALUES;
    const depth = owner === undefined ? 1 : owner.depth + 1;
    const id = this.all.length;
    const declaration = {
      id,
      definition,
      names,
      owner,
      item,
      site,
      values,
      includedAt,
      depth,
      exec: undefined,
      repeats: undefined,
    };
    if (id >= LIMITS.declarations)
      throw overLimit("This node has too many declarations", LIMITS.declarations, spanOf(declaration));
    if (depth > LIMITS.declarationDepth) {
      const suggestion = "Does a define declare itself without end?";
      throw overLimit(
        "Declarations are nested too deeply",
        LIMITS.declarationDepth,
        spanOf(declaration),
        suggestion,
      );
    }
    const named = this.named(definition.type);
    names.forEach((name) => named.set(name, declaration));
    this.all.push(declaration);
    return declaration;
  }
}

export function declaredTwice(first: Declaration, name: string, span: Span, how = "twice"): DiagnosticError {
  const { written } = writtenAs(first);
  const message = isInternal(first)
    ? `first declared by ${shortened(referenceTo(written))}`
    : "first declared here";
  const notes: RawNote[] = [{ message, span: spanOf(written) }];
  if (written.owner !== undefined && written.site?.start !== span.start) {
    notes.push({
      message: `that one is in ${shortened(referenceTo(written.owner))}`,
      span: spanOf(written.owner),
    });
  }
  return new DiagnosticError(
    "duplicate-declaration",
    `${shortened(referenceTo(first, [name]))} is declared ${how}.`,
    span,
    { notes },
  );
}
