import type { Diagnostic } from "../../protocol/diagnostic.ts";
import type { Files, Policy } from "../../protocol/policy/policy.ts";
import { checkText } from "../check.ts";
import { DiagnosticList } from "../diagnostics/list.ts";
import type { SourceFile } from "../diagnostics/span.ts";
import type { Edition } from "../edition.ts";
import type { Manifest } from "../parser/ast.ts";
import { decodeSource } from "../parser/decode.ts";
import { type EngineName, Engines } from "../resolver/engines/engines.ts";
import { type CompiledPolicy, loadPolicy } from "../resolver/policy/compiled-policy.ts";
import type { PolicyLoader } from "../resolver/policy/loader.ts";
import { type PolicySettings, settingsOf } from "../settings/settings.ts";
import { type DraftManifest, parseDraft } from "./manifest.ts";

/** A policy as it is being written. Its names are bound as far as its text allows. */
export interface Draft {
  readonly policy: CompiledPolicy;
  /** What the text shows, without evaluation. */
  readonly diagnostics: readonly Diagnostic[];
  /** Those of them that stop `mosa check` before it binds any name. */
  readonly loadErrors: readonly Diagnostic[];
}

/** Checks one policy again and again. A file is parsed anew only if its bytes are another object than before. */
export class DraftChecker {
  readonly #library: Files;
  readonly #loader = new DraftLoader();

  constructor(library: Files) {
    this.#library = library;
  }

  async check(files: Files): Promise<Draft> {
    const loaded = await loadPolicy({ files, library: this.#library }, [], this.#loader);
    if (!loaded.ok) throw new Error("A draft loads whatever its errors.");
    return {
      policy: loaded.value,
      diagnostics: [...loaded.diagnostics, ...checkText(loaded.value)],
      loadErrors: loaded.diagnostics.filter(({ severity }) => severity === "error"),
    };
  }
}

class DraftLoader implements PolicyLoader {
  readonly stopsAtErrors = false;
  readonly #texts = new WeakMap<Uint8Array, SourceFile>();
  readonly #manifests = new WeakMap<SourceFile, DraftManifest>();
  #engines: Engines | undefined;
  #settings: PolicySettings | undefined;

  text(path: string, bytes: Uint8Array): SourceFile {
    const known = this.#texts.get(bytes);
    const file = known?.path === path ? known : decodeSource(path, bytes);
    this.#texts.set(bytes, file);
    return file;
  }

  manifest(file: SourceFile, diagnostics: DiagnosticList): Manifest {
    const draft = this.#manifests.get(file) ?? parseDraft(file);
    this.#manifests.set(file, draft);
    for (const diagnostic of draft.diagnostics) diagnostics.add(diagnostic);
    return draft.manifest;
  }

  /** While `mosa.yaml` has errors its last good settings hold, so that the manifests keep their modules and data. */
  async settings(policy: Policy, diagnostics: DiagnosticList): Promise<PolicySettings> {
    const found = new DiagnosticList();
    const settings = await settingsOf(policy, found);
    for (const diagnostic of found.all) diagnostics.add(diagnostic);
    if (!found.failed) this.#settings = settings;
    return this.#settings ?? settings;
  }

  async engines(wanted: ReadonlySet<EngineName>, edition: Edition): Promise<Engines> {
    return (this.#engines = await Engines.load(wanted, edition, this.#engines));
  }
}
