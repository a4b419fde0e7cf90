import type { Outcome } from "../../../protocol/diagnostic.ts";
import { passedPolicyLimit } from "../../../protocol/policy/policy-limits.ts";
import type { Policy } from "../../../protocol/policy/policy.ts";
import { DiagnosticError } from "../../diagnostics/error.ts";
import { DiagnosticList } from "../../diagnostics/list.ts";
import type { DeclarationNode } from "../../parser/ast.ts";
import { compileBody } from "../compiler/body.ts";
import type { Body, Site } from "../compiler/frame.ts";
import type { Definition } from "./definition.ts";
import { Definitions, parseManifests } from "./definitions.ts";
import { loadEngines } from "./engines.ts";
import { Resources } from "./resources.ts";

export interface CompileOptions {
  /** Whether to reuse what a define declared for an earlier node. It is on by default, and changes no result. */
  readonly cacheDefines?: boolean;
}

/** A policy ready to be resolved for any number of nodes. Each body is compiled when it first runs. */
export class CompiledPolicy {
  readonly definitions: Definitions;
  readonly resources: Resources;
  readonly cacheDefines: boolean;
  readonly #bodies = new Map<Definition, Body>();
  readonly #variants = new Map<string, Body>();

  constructor(definitions: Definitions, resources: Resources, { cacheDefines = true }: CompileOptions) {
    this.cacheDefines = cacheDefines;
    this.definitions = definitions;
    this.resources = resources;
  }

  bodyOf(definition: Definition): Body {
    let body = this.#bodies.get(definition);
    if (body === undefined) this.#bodies.set(definition, (body = compileBody(definition, this.definitions)));
    return body;
  }

  /** The body for one statement. A standard type has one for each set of arguments that it is passed. */
  bodyFor(definition: Definition, site: Site): Body {
    return (site.body ??= definition.node.file.library
      ? this.#specialized(definition, site.node)
      : this.bodyOf(definition));
  }

  #specialized(definition: Definition, site: DeclarationNode): Body {
    let key = definition.name;
    for (const argument of site.arguments) key += ` ${argument.key}`;
    let body = this.#variants.get(key);
    if (body === undefined) this.#variants.set(key, (body = compileBody(definition, this.definitions, site)));
    return body;
  }
}

export async function loadPolicy(
  { files, library }: Policy,
  options: CompileOptions = {},
): Promise<Outcome<CompiledPolicy>> {
  const diagnostics = new DiagnosticList();
  const passed = passedPolicyLimit(files);
  if (passed !== undefined) diagnostics.error(new DiagnosticError("limit", passed, undefined));
  const manifests = diagnostics.failed ? [] : parseManifests(files, diagnostics);
  if (diagnostics.failed) return { ok: false, diagnostics: diagnostics.all };
  const definitions = new Definitions(manifests, library, diagnostics);
  if (diagnostics.failed) return { ok: false, diagnostics: diagnostics.all };
  const engines = await loadEngines([...definitions.reachable].flatMap(({ node }) => node.uses.calls));
  return {
    ok: true,
    value: new CompiledPolicy(definitions, new Resources(files, engines), options),
    diagnostics: diagnostics.all,
  };
}
