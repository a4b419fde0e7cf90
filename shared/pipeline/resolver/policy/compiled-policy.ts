import type { Outcome } from "../../../protocol/diagnostic.ts";
import { separateModules } from "../../../protocol/policy/module-files.ts";
import { exceededPolicyLimit } from "../../../protocol/policy/policy-limits.ts";
import type { Policy } from "../../../protocol/policy/policy.ts";
import { DiagnosticError } from "../../diagnostics/error.ts";
import { DiagnosticList } from "../../diagnostics/list.ts";
import type { SourceFile } from "../../diagnostics/span.ts";
import { type Edition, editionOf } from "../../edition.ts";
import type { DeclarationNode } from "../../parser/ast.ts";
import { parseManifests } from "../../parser/manifests.ts";
import { parseManifest } from "../../parser/parse.ts";
import type { PolicySettings } from "../../settings/settings.ts";
import { Binder } from "../binder/binder.ts";
import { type Definition, isDefine } from "../binder/definition.ts";
import { Definitions } from "../binder/definitions.ts";
import { ClaimCache } from "../claims/claim-cache.ts";
import { compileBody } from "../compiler/body.ts";
import type { Body, Site } from "../compiler/frame.ts";
import { DataFiles } from "../data/data-files.ts";
import { type Engines, enginesInUse } from "../engines/engines.ts";
import { allowCaching, type Input } from "../functions/inputs.ts";
import { ContentHashes } from "../values/content-hashes.ts";
import { PolicyFiles } from "./files.ts";
import { PLAIN_LOADER } from "./loader.ts";
import { loadModules } from "./modules.ts";
import { ReferenceTexts } from "./reference-texts.ts";

/** A policy that is ready to be evaluated for any number of nodes. Each body is compiled when first needed. */
export class CompiledPolicy {
  readonly definitions: Definitions;
  readonly binder: Binder;
  readonly files: PolicyFiles;
  readonly engines: Engines;
  readonly edition: Edition;
  /** Its `data` ends with the layers of the modules. */
  readonly settings: PolicySettings;
  readonly data: DataFiles;
  readonly hashes = new ContentHashes();
  readonly references = new ReferenceTexts();
  readonly claimCache = new ClaimCache();
  readonly #bodies = new Map<Definition, Body>();
  readonly #specializedBodies = new Map<string, Body>();

  constructor(
    definitions: Definitions,
    files: PolicyFiles,
    engines: Engines,
    edition: Edition,
    settings: PolicySettings,
  ) {
    this.definitions = definitions;
    this.binder = new Binder(definitions);
    this.files = files;
    this.engines = engines;
    this.edition = edition;
    this.settings = settings;
    this.data = new DataFiles(settings.data, files, engines);
  }

  bodyOf(definition: Definition): Body {
    let body = this.#bodies.get(definition);
    if (body === undefined) {
      body = compileBody(definition, this.binder.bindingsOf(definition));
      if (isDefine(definition.syntax)) body = withReads(body, this.binder.indirectReadsOf(definition));
      this.#bodies.set(definition, body);
    }
    return body;
  }

  /** The body for one declaration statement. A standard type has one for each set of arguments that it is passed. */
  bodyFor(definition: Definition, site: Site): Body {
    return (site.body ??= definition.syntax.file.library
      ? this.#specialized(definition, site.syntax)
      : this.bodyOf(definition));
  }

  #specialized(definition: Definition, site: DeclarationNode): Body {
    const key = site.arguments.reduce((text, argument) => `${text} ${argument.key}`, definition.name);
    let body = this.#specializedBodies.get(key);
    if (body === undefined) {
      body = compileBody(definition, this.binder.bindingsOf(definition), site);
      this.#specializedBodies.set(key, body);
    }
    return body;
  }
}

/** The body, treated as if it read these inputs itself. */
function withReads(body: Body, reads: ReadonlySet<Input>): Body {
  if (reads.size === 0) return body;
  const cacheable = body.cacheable && allowCaching(reads);
  return { ...body, cacheable, postponed: body.postponed || reads.has("declarations") };
}

/** Parses a policy and loads the engines that it needs. It stops after the first step that finds errors. */
export async function loadPolicy(
  { files, library }: Policy,
  moreManifests: readonly SourceFile[] = [],
  loader = PLAIN_LOADER,
): Promise<Outcome<CompiledPolicy>> {
  const diagnostics = new DiagnosticList();
  const stops = (): boolean => diagnostics.failed && loader.stopsAtErrors;
  const passed = exceededPolicyLimit(files);
  if (passed !== undefined) diagnostics.error(new DiagnosticError("limit", passed, undefined));
  const edition = editionOf(library);
  const manifests = diagnostics.failed ? [] : parseManifests(files, diagnostics, edition, "", loader);
  for (const file of moreManifests) manifests.push(parseManifest(file, diagnostics, edition));
  const settings = await loader.settings({ files, library }, diagnostics);
  if (stops()) return { ok: false, diagnostics: diagnostics.all };
  const roots = separateModules(
    files,
    settings.modules.map(({ name }) => name),
  );
  const modules = await loadModules(settings.modules, roots.modules, edition, diagnostics, loader);
  if (stops()) return { ok: false, diagnostics: diagnostics.all };
  // The modules come first, so that a clash with the policy is reported where its author can mend it.
  const definitions = new Definitions([...modules.manifests, ...manifests], library, diagnostics);
  if (stops()) return { ok: false, diagnostics: diagnostics.all };
  const required = enginesInUse(definitions.requiredEngines(), [...files.keys()], settings.isPresent);
  const data = [...settings.data, ...modules.layers];
  if (data.length > 0) required.add("yaml");
  const engines = await loader.engines(required, edition);
  const policyFiles = PolicyFiles.of(roots.own, roots.modules, loader);
  const value = new CompiledPolicy(definitions, policyFiles, engines, edition, { ...settings, data });
  return { ok: true, value, diagnostics: diagnostics.all };
}
