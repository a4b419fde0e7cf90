import { UserError } from "../../protocol/errors.ts";
import { isJsonObject, type Json, type JsonObject, ownValue } from "../../protocol/json.ts";

/** Policies can call probes and builtins directly, so what they pass is checked here. */
export function asName(value: Json | undefined, what: string): string {
  if (typeof value === "string" && /^[^-\p{Cc}]\P{Cc}*$/u.test(value)) return value;
  throw new UserError(`expected ${what}, not ${JSON.stringify(value ?? null)}`);
}

export function asPath(value: Json | undefined): string {
  if (typeof value === "string" && value.startsWith("/")) return value;
  throw new UserError(`expected an absolute path, not ${JSON.stringify(value ?? null)}`);
}

/** A map of options, in which null stands for none. */
export class Options {
  private readonly values: JsonObject;

  constructor(values: Json) {
    if (!isJsonObject(values)) throw new UserError(`expected a map, not ${JSON.stringify(values)}`);
    this.values = values;
  }

  static parse(json = "{}"): Options {
    return new Options(JSON.parse(json) as Json);
  }

  text(key: string): string | undefined {
    return this.get(key, "a string", (value) => typeof value === "string");
  }

  count(key: string): number | undefined {
    return this.get(key, "a whole number", (value): value is number => Number.isSafeInteger(value));
  }

  flag(key: string): boolean {
    return this.get(key, "a boolean", (value) => typeof value === "boolean") ?? false;
  }

  list(key: string): readonly string[] | undefined {
    const isList = (value: Json): value is readonly string[] =>
      Array.isArray(value) && value.every((member) => typeof member === "string");
    return this.get(key, "a list of strings", isList);
  }

  private get<T extends Json>(key: string, what: string, fits: (value: Json) => value is T): T | undefined {
    const value = ownValue(this.values, key) ?? null;
    if (value === null) return undefined;
    if (fits(value)) return value;
    throw new UserError(`${key} must be ${what}`);
  }
}
