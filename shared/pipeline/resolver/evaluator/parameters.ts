import type { Json, JsonObject } from "../../../protocol/json.ts";
import { DiagnosticError } from "../../diagnostics/error.ts";
import type { Span } from "../../diagnostics/span.ts";
import type { DefinitionNode } from "../../parser/ast.ts";
import { printValue } from "../../printer/values.ts";
import type { Body, Frame, Slots } from "../compiler/frame.ts";
import type { Declaration } from "../declaration.ts";
import { setOwn, toJson } from "../values/json.ts";
import type { Value } from "../values/value.ts";

/** Class parameters' defaults and explicit arguments, as a node's runtime record holds them. */
export class ParameterRecord {
  readonly default: Record<string, JsonObject> = {};
  readonly override: Record<string, JsonObject> = {};

  add({ definition, site, values }: Declaration, body: Body, frame: Frame, overridden: Slots): void {
    const defaults: Record<string, Json> = {};
    const overrides: Record<string, Json> = {};
    for (const [key, { name, slot }] of definition.parameters) {
      const write = (target: Record<string, Json>, value: Value): void =>
        setOwn(
          target,
          key,
          toJson(value, { budget: frame.evaluation.budget, span: name }, { other: printValue }),
        );
      const defaultValue =
        overridden[slot] === undefined
          ? frame.slots[slot]
          : overriddenDefault(definition.syntax, slot, body, frame);
      if (defaultValue !== undefined) write(defaults, defaultValue);
      const passed = values[site?.arguments.findIndex((argument) => argument.key === key) ?? -1] ?? null;
      if (passed !== null) write(overrides, passed);
    }
    if (Object.keys(defaults).length > 0) setOwn(this.default, definition.name, defaults);
    if (Object.keys(overrides).length > 0) setOwn(this.override, definition.name, overrides);
  }
}

/** A default that was overridden is recorded only if evaluating it calls no function, reads no constant and does not fail. */
function overriddenDefault(
  { parameters, uses }: DefinitionNode,
  slot: number,
  body: Body,
  frame: Frame,
): Value | undefined {
  const parameter = parameters[slot];
  if (parameter?.defaultValue === undefined) return undefined;
  const { start, end } = parameter.defaultValue;
  const isInside = (use: Span): boolean => use.start >= start && use.end <= end;
  if (uses.calls.some(isInside)) return undefined;
  for (const use of body.variables.bindings.constants.keys()) if (isInside(use)) return undefined;
  try {
    return body.variables.sources.get(parameter.name)?.(frame);
  } catch (error) {
    if (error instanceof DiagnosticError && error.code !== "limit") return undefined;
    throw error;
  }
}
