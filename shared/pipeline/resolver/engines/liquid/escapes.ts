import { Context, type FilterImplOptions, type Liquid as Engine } from "liquidjs";
import { quoted } from "../../../diagnostics/wording.ts";
import { quotedText, serialized, SQL_DIALECTS } from "../../values/escaping.ts";
import { TextBuilder } from "../../values/text.ts";
import { Secret } from "../../values/value.ts";
import { TemplateError } from "./error.ts";
import { SecretPlaceholder, type TemplateSecrets, unsuitable } from "./values.ts";

type Handler = Extract<FilterImplOptions, (...operands: never[]) => unknown>;

/** Liquid hands its context to every filter, and this one has what those below need. */
export class RenderContext extends Context {
  readonly secrets: TemplateSecrets;

  constructor(secrets: TemplateSecrets, ...rest: ConstructorParameters<typeof Context>) {
    super(...rest);
    this.secrets = secrets;
  }
}

export function secretsOf(context: Context): TemplateSecrets {
  return (context as RenderContext).secrets;
}

/** Text as a template holds it. */
export function templateText(text: string | Secret, secrets: TemplateSecrets): string | SecretPlaceholder {
  return text instanceof Secret ? new SecretPlaceholder(text, secrets) : text;
}

/** Adds the filters that quote text for another language, and lets those that write JSON or join text take secrets. */
export function registerEscapeFilters(engine: Engine): void {
  const original = { ...engine.filters } as Record<string, Handler>;
  for (const name of ["json", "jsonify"]) engine.registerFilter(name, writingJson(original[name] as Handler));
  for (const name of ["append", "prepend"])
    engine.registerFilter(name, joining(name, original[name] as Handler));
  engine.registerFilter("quote", function (value: unknown) {
    const secrets = secretsOf(this.context);
    const text = new TextBuilder(secrets.meter);
    for (const [index, word] of (Array.isArray(value) ? value : [value]).entries()) {
      if (index > 0) text.add(" ");
      text.add(quotedText(textIn("quote", word), "shell", secrets.meter));
    }
    return templateText(text.finish(), secrets);
  });
  engine.registerFilter("sql_quote", function (value: unknown, dialect: unknown = "standard") {
    const secrets = secretsOf(this.context);
    const escape = SQL_DIALECTS.get(String(dialect));
    if (escape !== undefined)
      return templateText(quotedText(textIn("sql_quote", value), escape, secrets.meter), secrets);
    const suggestion = "Use 'standard' for PostgreSQL and SQLite, or 'mysql'.";
    throw new TemplateError(`there is no dialect ${quoted(String(dialect))}`, { suggestion });
  });
  engine.registerFilter("yaml", function (value: unknown) {
    const secrets = secretsOf(this.context);
    return templateText(quotedText(textIn("yaml", value), "yaml", secrets.meter), secrets);
  });
}

function textIn(filter: string, value: unknown): string | Secret {
  if (value instanceof SecretPlaceholder) return value.open();
  if (typeof value === "string" || typeof value === "number" || typeof value === "boolean")
    return String(value);
  throw unsuitable(filter, "text", value);
}

function writingJson(original: Handler): Handler {
  return function (...operands: unknown[]) {
    const secrets = secretsOf(this.context);
    const write = (standIn: TemplateSecrets["standIn"]): string => {
      secrets.standIn = standIn;
      try {
        return Reflect.apply(original, this, operands) as string;
      } finally {
        secrets.standIn = undefined;
      }
    };
    return templateText(serialized(write, "json", secrets.meter), secrets);
  };
}

function joining(name: string, original: Handler): Handler {
  return function (...operands: unknown[]) {
    if (!operands.some((operand) => operand instanceof SecretPlaceholder))
      return Reflect.apply(original, this, operands) as unknown;
    const secrets = secretsOf(this.context);
    const text = new TextBuilder(secrets.meter);
    for (const operand of name === "append" ? operands : operands.toReversed())
      text.add(textIn(name, operand ?? ""));
    return templateText(text.finish(), secrets);
  };
}
