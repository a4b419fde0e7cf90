import { posix } from "node:path";
import { matchesGlob } from "../../protocol/glob.ts";
import { DiagnosticError, diagnosticOf, outcomeOf, type RawDiagnostic } from "../diagnostics/error.ts";
import type { DiagnosticList } from "../diagnostics/list.ts";
import { type CallNode, constantText, type Expression, valueOfConstant } from "../parser/ast.ts";
import { type Bindings, Unresolved } from "../resolver/binder/bindings.ts";
import type { Variable, VariableSource } from "../resolver/binder/scope.ts";
import type { FileFormat } from "../resolver/functions/descriptor.ts";
import { FUNCTIONS } from "../resolver/functions/table.ts";
import type { CompiledPolicy } from "../resolver/policy/compiled-policy.ts";
import type { PolicyFiles } from "../resolver/policy/files.ts";
import { Budget } from "../resolver/values/budget.ts";

const ANYTHING = "*";
/** Past these bounds a part of a path counts as unknown. */
const MAX_GLOBS = 64;
const MAX_VARIABLES = 32;

/**
 * Parses the files that a computed path may name, as in `data("os/${facts.os.id}.yaml")`. What is wrong in one is an
 * error if the path fixes both its directory and its extension, and a warning if the match is a guess.
 */
export function checkComputedPaths(policy: CompiledPolicy, diagnostics: DiagnosticList): void {
  const reported = new Set<string>();
  const candidates = [...candidatesIn(policy)].toSorted((a, b) => Number(b.likely) - Number(a.likely));
  for (const candidate of candidates) {
    const key = `${candidate.call.name} ${candidate.files.prefix}${candidate.path}`;
    if (!reported.has(key)) checkFile(candidate, policy, diagnostics);
    reported.add(key);
  }
}

/** The policy's own files that a computed path is likely to name. */
export function computedPaths(policy: CompiledPolicy): Set<string> {
  return new Set(
    [...candidatesIn(policy)].flatMap(({ path, files, likely }) =>
      likely && files === policy.files ? path : [],
    ),
  );
}

interface Candidate {
  readonly files: PolicyFiles;
  readonly path: string;
  readonly call: CallNode;
  readonly format: FileFormat;
  readonly likely: boolean;
}

function* candidatesIn(policy: CompiledPolicy): Generator<Candidate> {
  const { definitions, binder, engines } = policy;
  const manifests = [...new Set(definitions.own.map(({ syntax }) => syntax.file))];
  // Such a file is checked where it is named, if it is parsed at all.
  const isNamed = (path: string): boolean => manifests.some(({ text }) => text.includes(path));
  for (const definition of definitions.own) {
    const bindings = binder.bindingsOf(definition);
    const files = policy.files.seenFrom(definition.syntax);
    for (const [call, found] of bindings.functions) {
      const [argument] = call.arguments;
      const format = found instanceof Unresolved ? undefined : found.parses;
      if (format === undefined || argument === undefined || constantText(argument) !== undefined) continue;
      for (const glob of new PathGlobs(bindings, policy).of(argument).map((text) => posix.normalize(text))) {
        const inDirectory = /^[^*]+\/|^[^*]+$/.test(glob);
        for (const path of files.paths.filter((each) => matchesGlob(glob, each))) {
          const hasExtension = !glob.endsWith(ANYTHING) || format.hasExtension(path, engines);
          const likely = inDirectory && hasExtension;
          if (likely || ((inDirectory || hasExtension) && !isNamed(path)))
            yield { files, path, call, format, likely };
        }
      }
    }
  }
}

function checkFile(
  { files, path, call, format, likely }: Candidate,
  { engines }: CompiledPolicy,
  diagnostics: DiagnosticList,
): void {
  const notes = [{ message: `${call.name}() may read it here`, span: call }];
  const report = ({ code, message, span, details }: RawDiagnostic, severity: "error" | "warning"): void =>
    diagnostics.add(diagnosticOf({ code, message, span, details: { ...details, notes } }, severity));
  try {
    for (const warning of format.check(files.text(path, call), engines, files))
      if (likely) report(warning, "warning");
  } catch (error) {
    if (!(error instanceof DiagnosticError)) throw error;
    report(error, likely ? "error" : "warning");
  }
}

/** The texts that an expression may give, with `*` for each part that only a node can tell. */
class PathGlobs {
  readonly #bindings: Bindings;
  readonly #policy: CompiledPolicy;
  /** Shared with the readers of the constants that the path is made of. */
  readonly #left: { variables: number };

  constructor(bindings: Bindings, policy: CompiledPolicy, left = { variables: MAX_VARIABLES }) {
    this.#bindings = bindings;
    this.#policy = policy;
    this.#left = left;
  }

  of(node: Expression): string[] {
    if (node.kind === "literal") return node.value === null ? [] : [String(node.value)];
    if (node.kind === "group") return this.of(node.inner);
    if (node.kind === "interpolation") return this.#joined(node.parts);
    if (node.kind === "ternary") return [node.chosen, node.otherwise].flatMap((side) => this.of(side));
    if (node.kind === "binary" && node.operator === "+") return this.#joined([node.left, node.right]);
    if (node.kind === "binary" && node.operator === "??")
      return [...this.of(node.left), ...this.of(node.right)];
    const constant = this.#constant(node);
    if (constant !== undefined) return constant.globs.of(constant.value);
    const variable = this.#variable(node);
    return variable?.sources.flatMap((source) => this.#source(variable, source)) ?? [ANYTHING];
  }

  #joined(parts: readonly Expression[]): string[] {
    let globs = [""];
    for (const part of parts) {
      const endings = this.of(part);
      const kept = globs.length * endings.length > MAX_GLOBS ? [ANYTHING] : endings;
      globs = globs.flatMap((glob) => kept.map((ending) => glob + ending));
    }
    return globs;
  }

  #source({ scope: { loop } }: Variable, { kind, name, expression }: VariableSource): string[] {
    if (kind === "loop") return name === loop?.item ? this.#members(loop.collection) : [ANYTHING];
    const given = expression === undefined ? [] : this.of(expression);
    return kind === "parameter" ? [...given, ANYTHING] : given;
  }

  #members(node: Expression): string[] {
    if (node.kind === "array") return node.items.flatMap((item) => this.of(item));
    if (node.kind === "call" && this.#bindings.functions.get(node) === FUNCTIONS.get("files"))
      return this.#listed(node);
    const constant = this.#constant(node);
    if (constant !== undefined) return constant.globs.#members(constant.value);
    const members = this.#variable(node)?.sources.flatMap(({ kind, expression }) =>
      kind === "assignment" && expression !== undefined ? this.#members(expression) : [ANYTHING],
    );
    return members ?? [ANYTHING];
  }

  /** The result of `files()`. An error in its glob is reported elsewhere. */
  #listed(call: CallNode): string[] {
    const glob = constantText(call.arguments[0]);
    if (glob === undefined) return [ANYTHING];
    const paths = outcomeOf(() =>
      this.#policy.files.seenFrom(call).matching(glob, { budget: new Budget(), span: call }),
    );
    return paths.ok ? paths.value : [];
  }

  #constant(node: Expression): { globs: PathGlobs; value: Expression } | undefined {
    const definition = node.kind === "variable" ? this.#bindings.constants.get(node) : undefined;
    if (definition === undefined || this.#left.variables-- <= 0) return undefined;
    const globs = new PathGlobs(this.#policy.binder.bindingsOf(definition), this.#policy, this.#left);
    return { globs, value: valueOfConstant(definition.syntax) };
  }

  #variable(node: Expression): Variable | undefined {
    if (node.kind !== "variable" || this.#left.variables-- <= 0) return undefined;
    const binding = this.#bindings.variables.of(node);
    return binding instanceof Unresolved || binding.kind !== "variable" ? undefined : binding.variable;
  }
}
