import { didYouMean } from "../../diagnostics/wording.ts";
import { headOf, type Name } from "../../parser/ast.ts";
import type { Frame } from "../code/frame.ts";
import type { Declaration, Mention } from "../declaration.ts";
import { CLASS_TYPE, type Definition } from "../policy/definition.ts";
import { bindArguments, bindSettings, requireArguments } from "./arguments.ts";
import { ParameterRecord } from "./parameters.ts";
import type { Pass } from "./pass.ts";
import { declaredTwice, type Inclusion } from "./registry.ts";

/** Realizes each class of a pass once. */
export class Classes {
  readonly parameters = new ParameterRecord();
  /** The classes that were declared after an include had realized them. The pass is void if there are any. */
  readonly includedTooSoon = new Set<Definition>();
  /** The includes that were passed over, in case the declarations that they made way for never come. */
  readonly heldIncludes = new Map<Definition, Inclusion>();
  readonly doubted = new Set<Name>();
  readonly #pass: Pass;

  constructor(pass: Pass) {
    this.#pass = pass;
  }

  declare(name: string, mention: Mention): Declaration {
    const { definitions, registry, circumstances } = this.#pass;
    const definition = definitions.classNamed(name, mention.site.title);
    const first = registry.named(CLASS_TYPE).get(name);
    if (first === undefined) return this.realize(definition, mention);
    if (first.site !== undefined || circumstances.heldBack.has(definition))
      throw declaredTwice(first, name, headOf(mention.site));
    this.includedTooSoon.add(definition);
    return first;
  }

  include(definition: Definition, inclusion: Inclusion): void {
    if (!this.#pass.circumstances.heldBack.has(definition)) this.realize(definition, inclusion);
    else if (!this.heldIncludes.has(definition)) this.heldIncludes.set(definition, inclusion);
  }

  realize(definition: Definition, how: Mention | Inclusion): Declaration {
    const pass = this.#pass;
    const known = pass.registry.named(CLASS_TYPE).get(definition.name);
    if (known !== undefined) return known;
    const declaration = pass.registry.add(definition, [definition.name], how);
    const body = pass.policy.bodyOf(definition);
    const overrides = how.site === undefined ? [] : bindArguments(definition, how, [], pass.budget);
    this.#applySettings(definition, overrides);
    const slots = body.blank.map((fallback, slot) => overrides[slot] ?? fallback);
    if (pass.circumstances.doubts === undefined) requireArguments(declaration, slots);
    else this.#doubt(definition, overrides, slots);
    const frame = pass.execute(body, declaration, slots);
    if (frame !== undefined && !pass.incomplete) this.parameters.add(declaration, body, frame, overrides);
    return declaration;
  }

  #applySettings(definition: Definition, overrides: Frame["slots"]): void {
    const { name, parameters, node } = definition;
    const settings = this.#pass.given.classSettings(name);
    if (settings === undefined) return;
    bindSettings(definition, settings, overrides, this.#pass.budget);
    // `normal.CLASS` may hold data for other readers, so only a near miss of a parameter is remarked on.
    for (const key of Object.keys(settings).sort()) {
      const suggestion = parameters.has(key) ? undefined : didYouMean(key, parameters.keys(), String);
      if (suggestion === undefined) continue;
      const message = `The node sets normal.${name}.${key}, which is no parameter of the class.`;
      this.#pass.warn(
        { code: "unknown-argument", message, span: node.names[0], details: { suggestion } },
        undefined,
      );
    }
  }

  #doubt({ node }: Definition, overrides: Frame["slots"], slots: Frame["slots"]): void {
    for (const [slot, parameter] of node.parameters.entries()) {
      if (overrides[slot] !== undefined || !this.#pass.circumstances.doubts?.(parameter)) continue;
      slots[slot] = undefined;
      this.doubted.add(parameter.name);
    }
  }
}
