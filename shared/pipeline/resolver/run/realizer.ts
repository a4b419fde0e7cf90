import type { Peer, PeerQuery } from "../../../protocol/peers.ts";
import { diagnosticOf, type Finding, Mistake, Report } from "../../diagnostics/mistake.ts";
import type { Span } from "../../diagnostics/span.ts";
import { didYouMean } from "../../diagnostics/wording.ts";
import { headOf, type Name, type ParameterNode } from "../../parser/ast.ts";
import type { Frame, Run, Site } from "../code/frame.ts";
import type { Scope } from "../code/scope.ts";
import { Unknown } from "../code/unknown.ts";
import { type Declaration, type Link, type Mention, spanOf } from "../declaration.ts";
import type { CompiledPolicy } from "../policy/compiled-policy.ts";
import { ContentHashes } from "../policy/content-hashes.ts";
import { type Definition, EXEC_TYPE } from "../policy/definition.ts";
import type { Definitions } from "../policy/definitions.ts";
import type { Resources } from "../policy/resources.ts";
import { missingArgument } from "../policy/signature.ts";
import type { Budget } from "../values/budget.ts";
import { conforms, nonconformity } from "../values/types.ts";
import type { TypeIdentity, Value } from "../values/value.ts";
import { bindArguments, bindSettings, differingParameter, execArguments, namesIn } from "./arguments.ts";
import { blame } from "./blame.ts";
import { ExecReader } from "./exec.ts";
import type { Given } from "./given.ts";
import { addRelations, link, type Relation } from "./links.ts";
import { Listing } from "./listing.ts";
import { ParameterRecord } from "./parameters.ts";
import { declaredTwice, type Inclusion, Registry } from "./registry.ts";

const WEIGHT_OF_A_DECLARATION = 20;
const WEIGHT_OF_A_DIAGNOSTIC = 2000;

/** Ends an evaluation whose mistakes have been reported. */
class Abandoned extends Error {}

/** Where an evaluation starts. Looking a class of the run list up may fail, and so is part of it. */
export interface Roots {
  readonly block: Definition | undefined;
  readonly runList: readonly (() => Definition)[];
}

/** What outlives one pass over the policy. */
export interface Circumstances {
  readonly given: Given;
  readonly budget: Budget;
  /** The classes whose includes are passed over, since an earlier pass saw them declared afterwards. */
  readonly heldBack: ReadonlySet<Definition>;
  /** Throws `Unknown` if there is no answer yet. */
  peers(query: PeerQuery): readonly Peer[];
  /** Sees the frame around each declaration's statement, and the one inside its body. */
  readonly observe?: (
    side: "around" | "inside",
    declaration: Declaration,
    scope: Scope,
    frame: Frame,
  ) => void;
  /** Set when no node is meant. It tells which of a class's parameters are unknown if no argument fills them. */
  readonly doubts?: (parameter: ParameterNode) => boolean;
}

/** One pass over a policy for one node: runs bodies and realizes what they declare. */
export class Realizer implements Run {
  readonly definitions: Definitions;
  readonly resources: Resources;
  readonly hashes: ContentHashes;
  readonly given: Given;
  readonly budget: Budget;
  readonly secrets = new Set<string>();
  readonly awaited: Run["awaited"] = [];
  readonly report = new Report();
  readonly registry = new Registry();
  readonly listing = new Listing();
  readonly parameters = new ParameterRecord();
  /** The classes that were declared after an include had realized them. The pass is void if there are any. */
  readonly includedTooSoon = new Set<Definition>();
  readonly doubted = new Set<Name>();
  readonly links: Link[] = [];
  incomplete = false;
  abandoned = false;
  readonly #policy: CompiledPolicy;
  readonly #circumstances: Circumstances;
  readonly #relations: Relation[] = [];
  readonly #heldIncludes = new Map<Definition, Inclusion>();

  constructor(policy: CompiledPolicy, circumstances: Circumstances) {
    this.#policy = policy;
    this.#circumstances = circumstances;
    this.definitions = policy.definitions;
    this.resources = policy.resources;
    this.hashes = new ContentHashes(policy.resources.fileHashes);
    this.given = circumstances.given;
    this.budget = circumstances.budget;
  }

  /** Runs a node block, then includes classes, and looks up every relationship. */
  realize(roots: Roots): void {
    try {
      this.#realize(roots);
    } catch (error) {
      // Nesting of several kinds, each within its limit, can still add up to more than the stack holds.
      if (error instanceof RangeError) {
        this.report.error(
          new Mistake(
            "limit",
            "Declarations, expressions and values are nested too deeply, or too large.",
            undefined,
          ),
        );
      } else if (!(error instanceof Abandoned)) throw error;
      this.abandoned = this.incomplete = true;
    }
  }

  #realize({ block, runList }: Roots): void {
    if (block !== undefined) this.#execute(block, undefined, []);
    const listed = { owner: undefined, item: undefined, span: undefined };
    for (const find of runList) this.#attempt(undefined, () => this.#include(find(), listed));
    for (const [definition, inclusion] of this.#heldIncludes) {
      this.#attempt(inclusion.owner, () => this.#realizeClass(definition, inclusion));
    }
    this.listing.expandPostponed(this.registry);
    const partial = this.incomplete || this.#circumstances.doubts !== undefined;
    for (const relation of this.#relations) {
      this.#attempt(relation.owner, () =>
        this.links.push(link(relation, this.registry, this.budget, partial)),
      );
    }
  }

  declare(site: Site, frame: Frame): void {
    const { owner, item } = frame;
    try {
      const names = namesIn(site.title(frame), site.node);
      const mention = {
        owner,
        item,
        site: site.node,
        values: site.arguments.map((evaluate) => evaluate(frame)),
      };
      this.budget.spend(WEIGHT_OF_A_DECLARATION * names.length, site.node.title);
      const subjects = this.#declareAll(site.definition, names, mention);
      addRelations(this.#relations, mention, subjects);
      const { observe } = this.#circumstances;
      if (observe === undefined) return;
      for (const subject of subjects)
        if (subject.values === mention.values) observe("around", subject, site.scope, frame);
    } catch (error) {
      this.#recover(error, owner);
    }
  }

  include(name: string, span: Span, { owner, item }: Frame): void {
    this.budget.spend(1, span);
    this.#attempt(owner, () => this.#include(this.definitions.classNamed(name, span), { owner, item, span }));
  }

  declared(type: TypeIdentity, prefix: string, span: Span): readonly string[] {
    const names = this.listing.namesOf(type, prefix, this.registry);
    this.budget.spend(names.length, span);
    return names;
  }

  peers(query: PeerQuery): readonly Peer[] {
    return this.#circumstances.peers(query);
  }

  warn(finding: Finding, owner: Declaration | undefined): void {
    if (finding.span) this.budget.spend(WEIGHT_OF_A_DIAGNOSTIC, finding.span);
    this.report.add(diagnosticOf(blame(finding, owner), "warning"));
  }

  #declareAll(definition: Definition | undefined, names: readonly string[], mention: Mention): Declaration[] {
    if (definition === undefined) return names.map((name) => this.#declareClass(name, mention));
    if (definition.node.form === "multiple") return this.#declareMultiple(definition, names, mention);
    return names.map((name) => this.#declareSingle(definition, name, mention));
  }

  #declareSingle(definition: Definition, name: string, mention: Mention): Declaration {
    const first = this.registry.named(definition.type).get(name);
    if (first !== undefined) throw declaredTwice(first, name, headOf(mention.site));
    const declaration = this.registry.add(definition, [name], mention);
    if (definition.type !== EXEC_TYPE) return this.#expand(declaration, name, mention);
    declaration.exec = new ExecReader(
      execArguments(definition, mention, this.budget),
      mention.site,
      this,
    ).read(name);
    this.listing.add(declaration);
    return declaration;
  }

  #declareMultiple(definition: Definition, names: readonly string[], mention: Mention): Declaration[] {
    const named = this.registry.named(definition.type);
    const subjects = new Set<Declaration>();
    const fresh: string[] = [];
    for (const name of new Set(names)) {
      const first = named.get(name);
      if (first === undefined) fresh.push(name);
      else subjects.add(this.#repeat(first, name, mention));
    }
    if (fresh.length > 0)
      subjects.add(this.#expand(this.registry.add(definition, fresh, mention), fresh, mention));
    return [...subjects];
  }

  #repeat(first: Declaration, name: string, mention: Mention): Declaration {
    const { definition, site = mention.site, values } = first;
    const differing = differingParameter(
      definition,
      this.#policy.bodyOf(definition),
      { site, values },
      mention,
      this.budget,
    );
    if (differing !== undefined)
      throw declaredTwice(first, name, headOf(mention.site), `again with another ${differing}`);
    (first.repeats ??= []).push({ ...mention, name });
    return first;
  }

  #expand(declaration: Declaration, title: Value, mention: Mention): Declaration {
    const { definition } = declaration;
    const slots = bindArguments(
      definition,
      mention,
      this.#policy.bodyOf(definition).blank.slice(),
      this.budget,
    );
    const { slot = 0, type } = definition.title ?? {};
    if (type !== undefined && !conforms(title, type, this.budget, mention.site)) {
      throw nonconformity("The name", title, type, this.budget, mention.site.title);
    }
    slots[slot] = title;
    this.#requireArguments(declaration, slots);
    if (definition.late) this.listing.postpone(() => this.#execute(definition, declaration, slots));
    else this.#execute(definition, declaration, slots);
    this.listing.add(declaration);
    return declaration;
  }

  #declareClass(name: string, mention: Mention): Declaration {
    const definition = this.definitions.classNamed(name, mention.site.title);
    const first = this.registry.named(definition.type).get(name);
    if (first === undefined) return this.#realizeClass(definition, mention);
    if (first.site !== undefined || this.#circumstances.heldBack.has(definition)) {
      throw declaredTwice(first, name, headOf(mention.site));
    }
    this.includedTooSoon.add(definition);
    return first;
  }

  #include(definition: Definition, inclusion: Inclusion): void {
    if (!this.#circumstances.heldBack.has(definition)) this.#realizeClass(definition, inclusion);
    else if (!this.#heldIncludes.has(definition)) this.#heldIncludes.set(definition, inclusion);
  }

  #realizeClass(definition: Definition, how: Mention | Inclusion): Declaration {
    const known = this.registry.named(definition.type).get(definition.name);
    if (known !== undefined) return known;
    const declaration = this.registry.add(definition, [definition.name], how);
    const body = this.#policy.bodyOf(definition);
    const passed = how.site === undefined ? [] : bindArguments(definition, how, [], this.budget);
    const settings = this.given.classSettings(definition.name) ?? {};
    bindSettings(definition, settings, passed, this.budget);
    for (const key of Object.keys(settings).sort()) this.#checkSetting(definition, key);
    const slots = body.blank.map((fallback, slot) => passed[slot] ?? fallback);
    const { doubts } = this.#circumstances;
    if (doubts === undefined) this.#requireArguments(declaration, slots);
    for (const [slot, parameter] of definition.node.parameters.entries()) {
      if (passed[slot] !== undefined || !doubts?.(parameter)) continue;
      slots[slot] = undefined;
      this.doubted.add(parameter.name);
    }
    const frame = this.#execute(definition, declaration, slots);
    if (frame !== undefined && !this.incomplete) this.parameters.add(declaration, body, frame, passed);
    return declaration;
  }

  /** `normal.CLASS` may hold data for other readers, so only a near miss of a parameter is remarked on. */
  #checkSetting({ name, parameters, node }: Definition, key: string): void {
    const suggestion = parameters.has(key) ? undefined : didYouMean(key, parameters.keys(), String);
    if (suggestion === undefined) return;
    const message = `The node sets normal.${name}.${key}, which is no parameter of the class.`;
    this.warn({ code: "unknown-argument", message, span: node.names[0], details: { suggestion } }, undefined);
  }

  #requireArguments(declaration: Declaration, slots: Frame["slots"]): void {
    const { definition } = declaration;
    const missing = definition.required.find(({ slot }) => slots[slot] === undefined);
    if (missing !== undefined) throw missingArgument(definition, missing, spanOf(declaration));
  }

  /** Gives the frame, if the body ran to its end. */
  #execute(definition: Definition, owner: Declaration | undefined, slots: Frame["slots"]): Frame | undefined {
    const body = this.#policy.bodyOf(definition);
    const frame = { slots, outer: undefined, run: this, owner, item: undefined };
    if (owner !== undefined) this.#circumstances.observe?.("inside", owner, body.scope, frame);
    try {
      this.budget.spend(body.weight, definition.node.names[0]);
      body.execute(frame);
      return frame;
    } catch (error) {
      this.#recover(error, owner);
      return undefined;
    }
  }

  #attempt(owner: Declaration | undefined, work: () => unknown): void {
    try {
      work();
    } catch (error) {
      this.#recover(error, owner);
    }
  }

  #recover(error: unknown, owner: Declaration | undefined): void {
    if (!(error instanceof Mistake) && !(error instanceof Unknown)) throw error;
    this.incomplete = true;
    if (error instanceof Mistake) this.report.error(blame(error, owner));
    if (error instanceof Mistake && (error.code === "limit" || this.report.full)) throw new Abandoned();
    this.budget.charge(WEIGHT_OF_A_DIAGNOSTIC);
  }
}
