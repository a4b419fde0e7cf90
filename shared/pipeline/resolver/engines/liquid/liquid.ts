import {
  type Context,
  defaultOperators,
  type Emitter,
  Liquid as Engine,
  LiquidError,
  type Template,
  toValue,
  toValueSync,
} from "liquidjs";
import { DiagnosticError, type RawDiagnostic } from "../../../diagnostics/error.ts";
import type { SourceFile } from "../../../diagnostics/span.ts";
import type { Edition } from "../../../edition.ts";
import type { Meter } from "../../values/budget.ts";
import { refuseAsData, toJson } from "../../values/json.ts";
import { TextBuilder } from "../../values/text.ts";
import { Secret, type ValueMap } from "../../values/value.ts";
import { advisingJinja } from "../templates.ts";
import { type TemplateSpan, TemplateError } from "./error.ts";
import { registerEscapeFilters, RenderContext, secretsOf, templateText } from "./escapes.ts";
import { registerStrictFilters } from "./filters.ts";
import { metered, STRICT_OPERATORS } from "./operators.ts";
import { checkSyntax } from "./syntax.ts";
import { registerStrictTags } from "./tags.ts";
import { refuseGaps, SecretPlaceholder, sizeOf, TemplateMap, type TemplateSecrets } from "./values.ts";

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
  readonly #edition: Edition;
  readonly #engine: Engine;
  readonly #templates = new WeakMap<SourceFile, Template[]>();

  constructor(edition: Edition) {
    this.#edition = edition;
    this.#engine = new Engine({
      templates: {},
      strictVariables: true,
      strictFilters: true,
      lenientIf: true,
      ownPropertyOnly: true,
      locale: "en-US",
      operators: metered(edition.strictTemplates ? STRICT_OPERATORS : defaultOperators),
    });
    for (const name of IMPURE_FILTERS) Reflect.deleteProperty(this.#engine.filters, name);
    for (const name of FILE_TAGS) Reflect.deleteProperty(this.#engine.tags, name);
    if (edition.escapedSecrets) registerEscapeFilters(this.#engine);
    if (edition.strictTemplates) {
      registerStrictFilters(this.#engine);
      registerStrictTags(this.#engine);
    }
    // Liquid does not count the text that a capture collects.
    const { renderer } = this.#engine;
    const render = renderer.renderTemplates.bind(renderer);
    renderer.renderTemplates = function* (templates, context, emitter) {
      const secrets = secretsOf(context);
      if (emitter === undefined && secrets.passed && secrets.escapable) {
        const captured = new Output(secrets.meter, true);
        yield render(templates, context, captured);
        return templateText(captured.text.finish(), secrets);
      }
      const text: unknown = yield render(templates, context, emitter);
      if (emitter === undefined) context.memoryLimit.use(sizeOf(text));
      return text;
    };
  }

  /** Throws a template's first error. Liquid has no warnings. */
  check(file: SourceFile): readonly RawDiagnostic[] {
    this.parse(file);
    return [];
  }

  parse(file: SourceFile): Template[] {
    const known = this.#templates.get(file);
    if (known !== undefined) return known;
    const template = this.#withErrors(file, () => this.#engine.parse(file.text));
    if (this.#edition.strictTemplates) this.#withErrors(file, () => checkSyntax(file.text));
    this.#templates.set(file, template);
    return template;
  }

  render(file: SourceFile, variables: ValueMap, meter: Meter): string | Secret {
    const template = this.parse(file);
    const secrets: TemplateSecrets = {
      meter,
      escapable: this.#edition.escapedSecrets,
      passed: false,
      standIn: undefined,
    };
    const scope = toJson(variables, meter, {
      ordered: this.#edition.orderedMaps,
      newObject: this.#edition.strictTemplates ? () => new TemplateMap() : undefined,
      other(value) {
        if (!(value instanceof Secret)) return refuseAsData(value, meter);
        secrets.passed = true;
        return new SecretPlaceholder(value, secrets) as never;
      },
    });
    const context = new RenderContext(
      secrets,
      scope as object,
      this.#engine.options,
      { sync: true },
      { ...limiters(meter), liquid: this.#engine },
    );
    const output = new Output(meter, this.#edition.strictTemplates);
    this.#withErrors(file, () =>
      toValueSync(this.#engine.renderer.renderTemplates(template, context, output)),
    );
    return output.text.finish();
  }

  #withErrors<T>(file: SourceFile, work: () => T): T {
    const located = (): T => withTemplateErrors(file, work);
    return this.#edition.jinja ? advisingJinja(file, located) : located();
  }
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
  readonly #isStrict: boolean;

  constructor(meter: Meter, isStrict: boolean) {
    this.text = new TextBuilder(meter);
    this.#isStrict = isStrict;
  }

  write(written: unknown): void {
    const value: unknown = toValue(written);
    if (this.#isStrict) refuseGaps(value);
    if (value instanceof SecretPlaceholder) this.text.add(value.open());
    else if (Array.isArray(value)) for (const item of value) this.write(item);
    else if (typeof value === "string" || typeof value === "number" || typeof value === "boolean")
      this.text.add(String(value));
    else if (value !== null && value !== undefined)
      throw new Error("a map cannot be printed without the filter json");
  }
}

/** Turns Liquid's errors into diagnostics that point into the template. */
function withTemplateErrors<T>(file: SourceFile, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof TemplateError) throw diagnosticFor(file, error);
    if (error instanceof RangeError) throw diagnosticFor(file, new TemplateError("it is nested too deeply"));
    if (!(error instanceof LiquidError)) throw error;
    const { originalError: cause, token, message } = error;
    if (cause instanceof DiagnosticError) {
      const span = { file, start: token.begin, end: token.end };
      throw new DiagnosticError(cause.code, cause.message, span, cause.details);
    }
    const reason = message.replace(/, line:\d+, col:\d+$/, "");
    throw diagnosticFor(file, cause instanceof TemplateError ? cause : new TemplateError(reason), token);
  }
}

function diagnosticFor(
  file: SourceFile,
  { message, details }: TemplateError,
  tag?: TemplateSpan,
): DiagnosticError {
  // The expression of `where_exp` is an input of its own, whose offsets mean nothing in the file.
  const { begin = 0, end = 0 } = (details.at?.input === file.text ? details.at : tag) ?? {};
  const span = { file, start: begin, end: begin + file.text.slice(begin, end).trimEnd().length };
  const { suggestion } = details;
  return new DiagnosticError("template", `Cannot render ${file.path}: ${message}.`, span, { suggestion });
}
