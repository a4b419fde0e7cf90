import type { Peer, PeerQuery } from "../../../protocol/nodes/peers.ts";
import { diagnosticOf, type Finding, Mistake, Report } from "../../diagnostics/mistake.ts";
import type { Span } from "../../diagnostics/span.ts";
import type { Name } from "../../parser/ast.ts";
import type { Body, Frame, Run, Site } from "../code/frame.ts";
import { Unknown } from "../code/unknown.ts";
import { type Declaration, isImplied, type Link } from "../declaration.ts";
import type { CompiledPolicy } from "../policy/compiled-policy.ts";
import type { Definitions } from "../policy/definitions.ts";
import type { Resources } from "../policy/resources.ts";
import type { Budget } from "../values/budget.ts";
import type { TypeIdentity, Value } from "../values/value.ts";
import { namesIn } from "./arguments.ts";
import { blame } from "./blame.ts";
import { Classes } from "./classes.ts";
import { declareDefine } from "./defines.ts";
import type { Given } from "./given.ts";
import { Relations } from "./links.ts";
import { Listing } from "./listing.ts";
import type { Circumstances, Pass, Roots } from "./pass.ts";
import { Registry } from "./registry.ts";

const WEIGHT_OF_A_DECLARATION = 20;
const WEIGHT_OF_A_DIAGNOSTIC = 2000;
const WEIGHT_OF_AN_UNKNOWN = 100;

/** Ends a pass whose mistakes have been reported. */
class Abandoned extends Error {}

/** One pass over a policy for one node. After a mistake it goes on with the next declaration, to report several. */
export class Realizer implements Pass {
  readonly policy: CompiledPolicy;
  readonly circumstances: Circumstances;
  readonly definitions: Definitions;
  readonly resources: Resources;
  readonly given: Given;
  readonly budget: Budget;
  readonly registry: Registry;
  readonly relations: Relations;
  readonly secrets = new Set<string>();
  readonly awaited: Run["awaited"] = [];
  readonly report = new Report();
  readonly listing = new Listing();
  readonly classes: Classes = new Classes(this);
  readonly doubted: ReadonlySet<Name> = this.classes.doubted;
  readonly links: Link[] = [];
  incomplete = false;
  abandoned = false;

  constructor(policy: CompiledPolicy, circumstances: Circumstances) {
    this.policy = policy;
    this.circumstances = circumstances;
    this.definitions = policy.definitions;
    this.resources = policy.resources;
    this.given = circumstances.given;
    this.budget = circumstances.budget;
    this.registry = new Registry(circumstances.observe !== undefined);
    this.relations = new Relations(this.registry, this.budget);
  }

  /** Runs a node block, then includes classes, and looks up every relationship. */
  realize(roots: Roots): void {
    try {
      this.#realize(roots);
    } catch (error) {
      // Nesting of several kinds, each within its limit, can still add up to more than the stack holds.
      if (error instanceof RangeError) {
        const message = "Declarations, expressions and values are nested too deeply, or too large.";
        this.report.error(new Mistake("limit", message, undefined));
      } else if (!(error instanceof Abandoned)) throw error;
      this.abandoned = this.incomplete = true;
    }
  }

  #realize({ block, runList }: Roots): void {
    const { classes, relations } = this;
    if (block !== undefined) this.execute(this.policy.bodyOf(block), undefined, []);
    const listed = { owner: undefined, item: undefined, span: undefined };
    for (const find of runList) this.#attempt(undefined, () => classes.include(find(), listed));
    for (const [definition, inclusion] of classes.heldIncludes) {
      this.#attempt(inclusion.owner, () => classes.realize(definition, inclusion));
    }
    this.listing.expandPostponed(this.registry);
    const partial = this.incomplete || this.circumstances.doubts !== undefined;
    for (const relation of relations.written) {
      this.#attempt(relation.frame.owner, () => this.links.push(relations.link(relation, partial)));
    }
  }

  execute(body: Body, owner: Declaration | undefined, slots: Frame["slots"]): Frame | undefined {
    const frame = { slots, outer: undefined, run: this, owner, item: undefined };
    if (owner !== undefined) this.circumstances.observe?.("inside", owner, body.scope, frame);
    try {
      this.budget.spend(body.weight, body.span);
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
    const { observe } = this.circumstances;
    try {
      const names = namesIn(site.title(frame), node);
      for (const name of names) this.budget.spend(WEIGHT_OF_A_DECLARATION + (name.length >> 3), node.title);
      const values = argumentValues(site, frame, observe !== undefined);
      const mention = { owner, item, site: node, values };
      const subjects =
        definition === undefined
          ? names.map((name) => this.classes.declare(name, mention))
          : declareDefine(this, definition, site, names, mention);
      this.relations.add(site, values, frame, subjects);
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
    const names = this.listing.namesOf(type, prefix, this.registry);
    this.budget.spend(names.length, span);
    return names;
  }

  peers(query: PeerQuery): readonly Peer[] {
    return this.circumstances.peers(query);
  }

  warn(finding: Finding, owner: Declaration | undefined): void {
    this.budget.charge(WEIGHT_OF_A_DIAGNOSTIC);
    this.report.add(diagnosticOf(blame(finding, owner), "warning"));
  }

  #attempt(owner: Declaration | undefined, work: () => unknown): void {
    try {
      work();
    } catch (error) {
      this.#recover(error, owner);
    }
  }

  #recover(error: unknown, owner: Declaration | undefined): void {
    if (!(error instanceof Mistake)) return this.passOver(error);
    this.incomplete = true;
    this.budget.charge(WEIGHT_OF_A_DIAGNOSTIC);
    this.report.error(blame(error, owner));
    if (error.code === "limit" || this.report.full) throw new Abandoned();
  }

  passOver(error: unknown): void {
    if (!(error instanceof Unknown)) throw error;
    this.incomplete = true;
    this.budget.charge(WEIGHT_OF_AN_UNKNOWN);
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
