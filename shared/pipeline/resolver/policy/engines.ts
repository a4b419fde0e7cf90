import type { Liquid } from "../engines/liquid.ts";
import type { Re2 } from "../engines/re2.ts";
import type { Yaml } from "../engines/yaml.ts";
import { type CallNode, constantText } from "../../parser/ast.ts";

/** The heavy libraries behind a few functions. Each is there if any call that the policy can reach needs it. */
export interface Engines {
  readonly liquid: Liquid | undefined;
  readonly yaml: Yaml | undefined;
  readonly re2: Re2 | undefined;
}

export async function loadEngines(calls: readonly CallNode[]): Promise<Engines> {
  const wanted = new Set(calls.map(engineFor));
  return {
    liquid: wanted.has("liquid") ? new (await import("../engines/liquid.ts")).Liquid() : undefined,
    yaml: wanted.has("yaml") ? new (await import("../engines/yaml.ts")).Yaml() : undefined,
    re2: wanted.has("re2") ? new (await import("../engines/re2.ts")).Re2() : undefined,
  };
}

function engineFor(call: CallNode): keyof Engines | undefined {
  if (call.name === "template") return "liquid";
  if (call.name === "to_yaml" || call.name === "data") return "yaml";
  return (call.name === "match" || call.name === "capture") && !hasTrustedPattern(call) ? "re2" : undefined;
}

/** The library's own patterns are known to be linear, so they need no engine that guarantees it. */
export function hasTrustedPattern(call: CallNode): boolean {
  return call.file.library && constantText(call.arguments[1]) !== undefined;
}
