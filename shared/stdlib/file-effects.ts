import { builtinOf, type Step } from "../protocol/plan.ts";
import { editedPath } from "../protocol/step-files.ts";
import type { FileEffect } from "./descriptors/builtin.ts";
import { BUILTINS } from "./registry.ts";

/** What a command does to a file, as far as its words say. One with bad arguments does nothing. */
export function fileEffectOf(command: Step["command"]): FileEffect | undefined {
  if (typeof command === "string") {
    const path = editedPath({ command });
    return path === undefined ? undefined : { does: "write", path };
  }
  const { name = "", words = [] } = builtinOf(command) ?? {};
  const builtin = BUILTINS.get(name);
  try {
    return builtin?.effect?.(builtin.parse(words));
  } catch {
    return undefined;
  }
}
