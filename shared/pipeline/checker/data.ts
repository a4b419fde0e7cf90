import { diagnosticOf, type RawDiagnostic } from "../diagnostics/error.ts";
import type { DiagnosticList } from "../diagnostics/list.ts";
import { SourceFile } from "../diagnostics/span.ts";
import { didYouMean, quoted } from "../diagnostics/wording.ts";
import type { Definition } from "../resolver/binder/definition.ts";
import type { DataEntry } from "../resolver/data/entry.ts";
import { DATA_EXTENSION, isFixed, type Layer, mayName } from "../resolver/data/layer.ts";
import { clashingKeys } from "../resolver/data/module-keys.ts";
import { parameterValue } from "../resolver/data/parameter.ts";
import type { CompiledPolicy } from "../resolver/policy/compiled-policy.ts";
import { Budget } from "../resolver/values/budget.ts";
import { computedPaths } from "./computed-paths.ts";

/** Reads every file that a layer can name, whichever node it is for, and warns of those that none can. */
export function checkData(policy: CompiledPolicy, diagnostics: DiagnosticList): void {
  const { data } = policy;
  const warn = (warning: RawDiagnostic): void => diagnostics.add(diagnosticOf(warning, "warning"));
  const reached = new Map(
    data.layers.flatMap((layer) => data.reachableBy(layer).map((path) => [path, layer])),
  );
  const roots: DataEntry[] = [];
  for (const [path, { span }] of reached) {
    const file = diagnostics.attempt(() => data.read(path, span));
    if (file !== undefined) roots.push(file.root);
    for (const warning of file?.warnings ?? []) warn(warning);
    for (const [key, entry] of file?.root.entries ?? []) {
      const definition = policy.definitions.findClass(key);
      if (definition) checkParameters(definition, entry, diagnostics).forEach(warn);
      else parameterAsInHiera(key, entry, policy).forEach(warn);
    }
  }
  for (const clash of clashingKeys(roots)) diagnostics.error(clash);
  for (const layer of data.layers) if (isFixed(layer) && !reached.has(layer.text)) warn(missingFile(layer));
  for (const path of strays(policy, reached)) warn(unreachable(path, data.layers));
}

/** The key of a class may hold other data too, so only what looks like a misspelt parameter gets a warning. */
function checkParameters(
  definition: Definition,
  { entries = new Map<string, DataEntry>() }: DataEntry,
  diagnostics: DiagnosticList,
): RawDiagnostic[] {
  const { name, parameters } = definition;
  return [...entries].flatMap(([key, entry]): RawDiagnostic[] => {
    const parameter = parameters.get(key);
    if (parameter) diagnostics.attempt(() => parameterValue(definition, parameter, entry, new Budget()));
    const suggestion = parameter ? undefined : didYouMean(key, parameters.keys(), String);
    const message = `The class ${name} has no parameter ${key}.`;
    return suggestion ? [{ code: "unused-data", message, span: entry.span, details: { suggestion } }] : [];
  });
}

function parameterAsInHiera(
  key: string,
  { span }: DataEntry,
  { definitions }: CompiledPolicy,
): RawDiagnostic[] {
  const [, name = "", parameter = ""] = /^(.+)::(\w+)$/.exec(key) ?? [];
  if (!definitions.findClass(name)?.parameters.has(parameter)) return [];
  const message = `${key} does not set the parameter ${parameter} of the class ${name}.`;
  return [{ code: "unused-data", message, span, details: { suggestion: `Write ${name}.${parameter}.` } }];
}

function missingFile({ text, span }: Layer): RawDiagnostic {
  return { code: "missing-file", message: `The policy has no file ${quoted(text)}.`, span, details: {} };
}

/** The data files in the layers' directories that nothing reads. */
function strays(policy: CompiledPolicy, reached: ReadonlyMap<string, Layer>): string[] {
  const directories = new Set(policy.data.layers.flatMap(({ glob }) => /^[^*/]+\//.exec(glob) ?? []));
  const candidates = policy.files.paths.filter(
    (path) =>
      DATA_EXTENSION.test(path.toLowerCase()) &&
      !reached.has(path) &&
      directories.has(path.slice(0, path.indexOf("/") + 1)),
  );
  if (candidates.length === 0) return [];
  const manifests = [...new Set(policy.definitions.own.map(({ syntax }) => syntax.file))];
  const computed = computedPaths(policy);
  return candidates.filter(
    (path) => !computed.has(path) && !manifests.some(({ text }) => text.includes(path)),
  );
}

function unreachable(path: string, layers: readonly Layer[]): RawDiagnostic {
  const renamed = [".yaml", ".yml", ".json"].map((extension) => path.replace(/\.\w+$/, extension));
  const meant = renamed.find((name) => layers.some((layer) => mayName(layer, name)));
  const suggestion = meant ? `Rename it to ${meant}.` : "Move it, or add a layer to data in mosa.yaml.";
  const span = { file: new SourceFile(path, ""), start: 0, end: 0 };
  return { code: "unused-data", message: `No layer can reach ${path}.`, span, details: { suggestion } };
}
