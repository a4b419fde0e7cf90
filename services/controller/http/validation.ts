import type { FastifySchemaCompiler } from "fastify";
import type { TSchema } from "typebox";
import { Compile, type Validator } from "typebox/compile";
import { Convert } from "typebox/value";
import { HttpError } from "./errors.ts";

/** Bodies are never coerced. Each schema is compiled at its first use, which keeps start-up short. */
export const compileValidator: FastifySchemaCompiler<TSchema> = ({ schema, httpPart }) => {
  let validator: Validator | undefined;
  return (given: unknown) => {
    validator ??= Compile(schema);
    const value = httpPart === "body" ? given : Convert(schema, given);
    if (validator.Check(value)) return { value };
    return { error: new HttpError(400, `Invalid ${httpPart}: ${firstError(validator, value)}.`) };
  };
};

function firstError(validator: Validator, value: unknown): string {
  const errors = validator.Errors(value);
  const unknownKey = errors.find((error) => error.keyword === "additionalProperties");
  if (unknownKey) return `unknown key '${unknownKey.params.additionalProperties[0]}'`;
  const field = errors[0]?.instancePath.slice(1).replaceAll("/", ".");
  return `${field ? `'${field}'` : "it"} ${errors[0]?.message}`;
}
