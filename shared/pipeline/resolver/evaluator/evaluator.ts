import type { Peer, PeerQuery } from "../../../protocol/nodes/peers.ts";
import { diagnosticOf, type RawDiagnostic, DiagnosticError } from "../../diagnostics/error.ts";
import { DiagnosticList } from "../../diagnostics/list.ts";
import type { Span } from "../../diagnostics/span.ts";
import type { Name } from "../../parser/ast.ts";
import type { Body, Frame, EvaluationContext, Site } from "../compiler/frame.ts";
import { UnknownValue } from "../values/unknown.ts";
import { type Declaration, isImplied } from "../declaration.ts";
import type { CompiledPolicy } from "../policy/compiled-policy.ts";
import type { Definitions } from "../policy/definitions.ts";
import type { Resources } from "../policy/resources.ts";
import type { Budget } from "../values/budget.ts";
import type { TypeIdentity, Value } from "../values/value.ts";
import { namesIn } from "./arguments.ts";
import { locate } from "./locate.ts";
import { Classes } from "./classes.ts";
import { declareDefine } from "./defines.ts";
import type { NodeReader } from "./node-data.ts";
import { Relationships } from "./relationships.ts";
import { DeclarationList } from "./declaration-list.ts";
import type { EvaluatorOptions, EvaluatorState, Roots } from "./state.ts";
import { Registry } from "./registry.ts";

const DECLARATION_WORK = 20;
const DIAGNOSTIC_WORK = 2000;
const UNKNOWN_VALUE_WORK = 100;

/** Ends a pass whose mistakes have been reported. */
class Aborted extends Error {}

/** One pass over a policy for one node. After a mistake it goes on with the next declaration, to report several. */
export class Evaluator implements EvaluatorState {
  readonly policy: CompiledPolicy;
  readonly options: EvaluatorOptions;
  readonly definitions: Definitions;
  readonly resources: Resources;
  readonly given: NodeReader;
  readonly budget: Budget;
  readonly registry: Registry;
  readonly relationships: Relationships;
  readonly secrets = new Set<string>();
  readonly awaited: EvaluationContext["awaited"] = [];
  readonly diagnostics = new DiagnosticList();
  readonly declarationList = new DeclarationList();
  readonly classes: Classes = new Classes(this);
  readonly unknownParameters: ReadonlySet<Name> = this.classes.unknownParameters;
  incomplete = false;
  aborted = false;

  constructor(policy: CompiledPolicy, options: EvaluatorOptions) {
    this.policy = policy;
    this.options = options;
    this.definitions = policy.definitions;
    this.resources = policy.resources;
    this.given = options.given;
    this.budget = options.budget;
    this.registry = new Registry(options.observe !== undefined);
    this.relationships = new Relationships(this.registry, this.budget);
  }

  /** Runs a node block, then includes classes, and looks up every relationship. */
  realize(roots: Roots): void {
    try {
      this.#realize(roots);
    } catch (error) {
      // Nesting of several kinds, each within its limit, can still add up to more than the stack holds.
      if (error instanceof RangeError) {
        const message = "Declarations, expressions and values are nested too deeply, or too large.";
        this.diagnostics.error(new DiagnosticError("limit", message, undefined));
      } else if (!(error instanceof Aborted)) throw error;
      this.aborted = this.incomplete = true;
    }
  }

  #realize({ block, runList }: Roots): void {
    const { classes, relationships } = this;
    if (block !== undefined) this.execute(this.policy.bodyOf(block), undefined, []);
    const listed = { owner: undefined, item: undefined, span: undefined };
    for (const find of runList) this.#attempt(undefined, () => classes.include(find(), listed));
    for (const [definition, inclusion] of classes.deferredIncludes) {
      this.#attempt(inclusion.owner, () => classes.realize(definition, inclusion));
    }
    this.declarationList.expandPostponed(this.registry);
    const partial = this.incomplete || this.options.isUnknown !== undefined;
    for (const relationship of relationships.written) {
      this.#attempt(relationship.frame.owner, () => relationships.resolveWritten(relationship, partial));
    }
  }

  execute(body: Body, owner: Declaration | undefined, slots: Frame["slots"]): Frame | undefined {
    const frame = { slots, outer: undefined, evaluation: this, owner, item: undefined };
    if (owner !== undefined) this.options.observe?.("inside", owner, body.scope, frame);
    try {
      this.budget.spend(body.work, body.span);
      body.execute(frame);
      return frame;
    } catch (error) {
      this.#recover(error, owner);
      return undefined;
    }
  }

  declare(site: Site, frame: Frame): void {
    const { node, definition } = site;
    const { owner, item } = frame;
    const { observe } = this.options;
    try {
      const names = namesIn(site.title(frame), node);
      for (const name of names) this.budget.spend(DECLARATION_WORK + (name.length >> 3), node.title);
      const values = argumentValues(site, frame, observe !== undefined);
      const instantiation = { owner, item, site: node, values };
      const subjects =
        definition === undefined
          ? names.map((name) => this.classes.declare(name, instantiation))
          : declareDefine(this, definition, site, names, instantiation);
      this.relationships.add(site, values, frame, subjects);
      if (observe === undefined) return;
      for (const subject of subjects)
        if (subject.values === values) observe("around", subject, site.scope, frame);
    } catch (error) {
      this.#recover(error, owner);
    }
  }

  include(name: string, span: Span, { owner, item }: Frame): void {
    this.budget.spend(1, span);
    this.#attempt(owner, () =>
      this.classes.include(this.definitions.classNamed(name, span), { owner, item, span }),
    );
  }

  declared(type: TypeIdentity, prefix: string, span: Span): readonly string[] {
    const names = this.declarationList.namesOf(type, prefix, this.registry);
    this.budget.spend(names.length, span);
    return names;
  }

  peers(query: PeerQuery): readonly Peer[] {
    return this.options.peers(query);
  }

  warn(diagnostic: RawDiagnostic, owner: Declaration | undefined): void {
    this.budget.charge(DIAGNOSTIC_WORK);
    this.diagnostics.add(diagnosticOf(locate(diagnostic, owner), "warning"));
  }

  #attempt(owner: Declaration | undefined, work: () => unknown): void {
    try {
      work();
    } catch (error) {
      this.#recover(error, owner);
    }
  }

  #recover(error: unknown, owner: Declaration | undefined): void {
    if (!(error instanceof DiagnosticError)) return this.skipIfUnknown(error);
    this.incomplete = true;
    this.budget.charge(DIAGNOSTIC_WORK);
    this.diagnostics.error(locate(error, owner));
    if (error.code === "limit" || this.diagnostics.full) throw new Aborted();
  }

  skipIfUnknown(error: unknown): void {
    if (!(error instanceof UnknownValue)) throw error;
    this.incomplete = true;
    this.budget.charge(UNKNOWN_VALUE_WORK);
  }
}

/** An implied relationship is worked out only when it is needed, unless `all` is asked for. */
function argumentValues({ node, arguments: compiled }: Site, frame: Frame, all: boolean): Value[] {
  return node.arguments.map((argument, index) => {
    const evaluate = compiled[index];
    if (evaluate === undefined || (!all && isImplied(argument))) return null;
    return evaluate.known === undefined ? evaluate(frame) : evaluate.known;
  });
}
