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
    return { error: new HttpError(400, `Invalid ${httpPart}: ${firstMistake(validator, value)}.`) };
  };
};

function firstMistake(validator: Validator, value: unknown): string {
  const mistakes = validator.Errors(value);
  const unknownKey = mistakes.find((mistake) => mistake.keyword === "additionalProperties");
  if (unknownKey) return `unknown key '${unknownKey.params.additionalProperties[0]}'`;
  const field = mistakes[0]?.instancePath.slice(1).replaceAll("/", ".");
  return `${field ? `'${field}'` : "it"} ${mistakes[0]?.message}`;
}
