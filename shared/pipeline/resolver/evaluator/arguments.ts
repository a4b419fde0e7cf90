import { ownValue, type JsonObject } from "../../../protocol/json.ts";
import { DiagnosticError } from "../../diagnostics/error.ts";
import type { Span } from "../../diagnostics/span.ts";
import { type DeclarationNode, headOf } from "../../parser/ast.ts";
import type { Body, Slots } from "../compiler/frame.ts";
import { type Declaration, type Instantiation, spanOf } from "../declaration.ts";
import type { Definition } from "../binder/definition.ts";
import type { ExecArguments } from "../binder/exec-signature.ts";
import { isBuiltInArgument, missingArgument, parameterFor } from "../binder/signature.ts";
import type { Budget } from "../values/budget.ts";
import { equal } from "../values/equality.ts";
import { fromJson } from "../values/json.ts";
import { mismatch } from "../values/mismatch.ts";
import { scalarText } from "../values/text.ts";
import { conforms, typeViolation } from "../values/types.ts";
import { isArray, type Value } from "../values/value.ts";

type Passed = Pick<Instantiation, "site" | "values">;

/** The names that a declaration's title gives. */
export function namesIn(title: Value, { title: span }: DeclarationNode): readonly string[] {
  if (typeof title === "string" && title !== "") return [title];
  return (isArray(title) ? title : [title]).map((name) => {
    if (name === "") throw new DiagnosticError("invalid-name", "A name cannot be empty.", span);
    if (typeof name === "string") return name;
    const text = scalarText(name);
    throw mismatch(
      "A name must be a string",
      name,
      span,
      text && `Write '${text}', in quotes.`,
      "invalid-name",
    );
  });
}

/** Puts a statement's arguments into the slots of their parameters. */
export function bindArguments(
  definition: Definition,
  { site, values }: Passed,
  slots: Slots,
  budget: Budget,
): Slots {
  site.arguments.forEach((argument, index) => {
    const value = values[index] ?? null;
    if (isBuiltInArgument(definition, argument, value)) return;
    const { slot } = parameterFor(definition, argument, value, budget);
    if (value !== null) slots[slot] = value;
  });
  return slots;
}

/** Puts the node's `normal.CLASS.PARAMETER` into the slots that have no argument. */
export function bindSettings(
  definition: Definition,
  settings: JsonObject,
  slots: Slots,
  budget: Budget,
): void {
  for (const [key, { slot, type, name }] of definition.parameters) {
    const value = fromJson(ownValue(settings, key) ?? null);
    if (value === null || slots[slot] !== undefined) continue;
    if (type !== undefined && !conforms(value, type, budget, name)) {
      throw typeViolation(`The node's normal.${definition.name}.${key}`, value, type, budget, name);
    }
    slots[slot] = value;
  }
}

export function requireArguments(declaration: Declaration, slots: Slots, hasData = false): void {
  const { definition } = declaration;
  const missing = definition.required.find(({ slot }) => slots[slot] === undefined);
  if (missing !== undefined) throw missingArgument(definition, missing, spanOf(declaration), hasData);
}

export function execArguments(
  definition: Definition,
  { site, values }: Passed,
  budget: Budget,
): ExecArguments {
  const passed: Record<string, Value> = {};
  site.arguments.forEach((argument, index) => {
    const value = values[index] ?? null;
    if (isBuiltInArgument(definition, argument, value)) return;
    parameterFor(definition, argument, value, budget);
    if (value !== null) passed[argument.key] = value;
  });
  return passed;
}

/** The first parameter to which two statements give different values. Passing a default equals passing nothing. */
export function differingParameter(
  definition: Definition,
  body: Body,
  a: Passed,
  b: Passed,
  budget: Budget,
): string | undefined {
  const left = bindArguments(definition, a, [...body.initialSlots], budget);
  const right = bindArguments(definition, b, [...body.initialSlots], budget);
  const span: Span = headOf(b.site);
  for (const [key, { slot }] of definition.parameters) {
    if (!equal(left[slot] ?? null, right[slot] ?? null, { budget, span, placeholders: true })) return key;
  }
  return undefined;
}
