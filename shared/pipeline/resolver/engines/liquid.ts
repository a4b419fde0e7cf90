import {
  Context,
  defaultOperators,
  type Emitter,
  type Operators,
  Liquid as Engine,
  LiquidError,
  type Template,
  toValue,
  toValueSync,
} from "liquidjs";
import { DiagnosticError } from "../../diagnostics/error.ts";
import type { SourceFile } from "../../diagnostics/span.ts";
import type { Meter } from "../values/budget.ts";
import { refuseAsData, toJson } from "../values/json.ts";
import { secretMisuse } from "../values/mismatch.ts";
import { TextBuilder } from "../values/text.ts";
import { Secret, type ValueMap } from "../values/value.ts";

/** These read a clock, a time zone or a random source. */
const IMPURE_FILTERS = [
  "date",
  "date_to_xmlschema",
  "date_to_rfc822",
  "date_to_string",
  "date_to_long_string",
  "sample",
];
const FILE_TAGS = ["include", "render", "layout", "block"];
/** Liquid takes about as long for a tag or output as the evaluator does for this many expressions. */
const TAG_WORK = 40;

type Limiters = NonNullable<ConstructorParameters<typeof Context>[3]>;

/** Strict Liquid with no files and no clock. Rendering is charged to the evaluation's budget. */
export class Liquid {
  readonly #engine = new Engine({
    templates: {},
    strictVariables: true,
    strictFilters: true,
    lenientIf: true,
    ownPropertyOnly: true,
    locale: "en-US",
    operators: meteredOperators(),
  });
  readonly #templates = new Map<SourceFile, Template[]>();

  constructor() {
    for (const name of IMPURE_FILTERS) Reflect.deleteProperty(this.#engine.filters, name);
    for (const name of FILE_TAGS) Reflect.deleteProperty(this.#engine.tags, name);
    // Liquid does not count the text that a capture collects.
    const { renderer } = this.#engine;
    const render = renderer.renderTemplates.bind(renderer);
    renderer.renderTemplates = function* (templates, context, emitter) {
      const text: unknown = yield render(templates, context, emitter);
      if (emitter === undefined) context.memoryLimit.use(sizeOf(text));
      return text;
    };
  }

  parse(file: SourceFile): Template[] {
    const template =
      this.#templates.get(file) ?? withTemplateErrors(file, () => this.#engine.parse(file.text));
    this.#templates.set(file, template);
    return template;
  }

  render(file: SourceFile, variables: ValueMap, meter: Meter): string | Secret {
    const template = this.parse(file);
    const scope = toJson(variables, meter, {
      other: (value) =>
        value instanceof Secret ? (new SecretPlaceholder(value, meter) as never) : refuseAsData(value, meter),
    });
    const context = new Context(
      scope as object,
      this.#engine.options,
      { sync: true },
      { ...limiters(meter), liquid: this.#engine },
    );
    const output = new Output(meter);
    withTemplateErrors(file, () =>
      toValueSync(this.#engine.renderer.renderTemplates(template, context, output)),
    );
    return output.text.finish();
  }
}

function sizeOf(value: unknown): number {
  return typeof value === "string" || Array.isArray(value) ? value.length : 0;
}

/** Liquid's operators, with a charge for comparing or searching long values. */
function meteredOperators(): Operators {
  const metered = Object.entries(defaultOperators).map(([name, operate]) => [
    name,
    (...operands: unknown[]) => {
      (operands.at(-1) as Context).memoryLimit.use(sizeOf(operands[0]) >> 3);
      return Reflect.apply(operate, undefined, operands) as boolean;
    },
  ]);
  return Object.fromEntries(metered) as Operators;
}

function limiters({ budget, span }: Meter): Limiters {
  const use = (count: number): void => {
    if (!(count > 0)) return;
    budget.allow(count, span);
    budget.spend(count, span);
  };
  const memoryLimit = { use, check: use };
  const renderLimit = { check: () => budget.spend(TAG_WORK, span) };
  return { memoryLimit, renderLimit } as unknown as Limiters;
}

/** Collects a template's output. A secret arrives as an object, so no text can be mistaken for one. */
class Output implements Emitter {
  readonly buffer = "";
  readonly text: TextBuilder;

  constructor(meter: Meter) {
    this.text = new TextBuilder(meter);
  }

  write(written: unknown): void {
    const value: unknown = toValue(written);
    if (value instanceof SecretPlaceholder) this.text.add(value.open());
    else if (Array.isArray(value)) for (const item of value) this.write(item);
    else if (typeof value === "string" || typeof value === "number" || typeof value === "boolean")
      this.text.add(String(value));
    else if (value !== null && value !== undefined)
      throw new Error("a map cannot be printed without the filter json");
  }
}

/** A secret inside a template. Printing it is allowed, and every other use throws. */
class SecretPlaceholder {
  readonly #secret: Secret;
  readonly #meter: Meter;

  constructor(secret: Secret, meter: Meter) {
    this.#secret = secret;
    this.#meter = meter;
  }

  open(): Secret {
    return this.#secret;
  }

  refuse(): never {
    throw secretMisuse(
      "A template can print a secret, but not filter, capture or compare it.",
      this.#meter.span,
    );
  }

  get size(): never {
    return this.refuse();
  }

  get length(): never {
    return this.refuse();
  }

  // Liquid turns a value into text or JSON, and compares it, through these.
  readonly [Symbol.toPrimitive] = (): never => this.refuse();
  readonly toJSON = (): never => this.refuse();
  readonly equals = (): never => this.refuse();
  readonly gt = (): never => this.refuse();
  readonly geq = (): never => this.refuse();
  readonly lt = (): never => this.refuse();
  readonly leq = (): never => this.refuse();
}

/** Turns Liquid's errors into diagnostics that point into the template. */
function withTemplateErrors<T>(file: SourceFile, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof LiquidError)) throw error;
    const span = { file, start: error.token.begin, end: error.token.end };
    const cause = error.originalError;
    if (cause instanceof DiagnosticError)
      throw new DiagnosticError(cause.code, cause.message, span, cause.details);
    const reason = error.message.replace(/, line:\d+, col:\d+$/, "");
    throw new DiagnosticError("template", `Cannot render ${file.path}: ${reason}.`, span);
  }
}
