import type { Capabilities } from "../../../protocol/capabilities.ts";
import type { JsonObject } from "../../../protocol/json.ts";
import type { Peer, PeerQuery } from "../../../protocol/nodes/peers.ts";
import type { RawDiagnostic } from "../../diagnostics/error.ts";
import type { Span } from "../../diagnostics/span.ts";
import type { Claim } from "../claims/claim.ts";
import type { PolicyFiles } from "../policy/files.ts";
import type { TypeIdentity, Value } from "../values/value.ts";

/** All that an expression can reach besides its variables. A function gets only those that it declares. */
export interface Inputs {
  readonly files: PolicyFiles;
  readonly facts: FactsInput;
  readonly configuration: ConfigurationInput;
  readonly capabilities: Capabilities;
  /** The names of the secrets that the node needs. Their values never enter the pipeline. */
  readonly secrets: { add(name: string): void };
  /** Throws `UnknownValue` if the query has no answer yet. */
  readonly peers: (query: PeerQuery) => readonly Peer[];
  readonly declarations: DeclarationsInput;
  readonly warnings: { add(warning: RawDiagnostic): void };
  readonly claims: { add(claim: Claim): void };
}

export type Input = keyof Inputs;

export interface FactsInput {
  all(): Value;
  /** One top-level fact, without the cost of converting the others. */
  get(key: string): Value | undefined;
}

export interface ConfigurationInput {
  /** The value of `$node`. */
  all(): Value;
  name(): string;
  environment(): string;
  /** The node's `normal.CLASS`. */
  classSettings(name: string): JsonObject | undefined;
}

export interface DeclarationsInput {
  /** Whether the call stands in a define. Only there are the declarations complete, since it can be postponed. */
  readonly inDefine: boolean;
  /** Throws if the file of the span sees no type of that name. */
  requireType(name: string, span: Span): TypeIdentity;
  /** The sorted names of the node's declarations of a type that start with a prefix. */
  namesOf(type: TypeIdentity, prefix: string): readonly string[];
  /** All of those names, each on a line. */
  linesOf(type: TypeIdentity): string;
}

/**
 * Whether an input is fixed by the policy, is kept with a define's expansion, or belongs to the evaluation of one node.
 * Warnings tell nothing of the node, and an expansion that gave one is not cached.
 */
const OWNER: Readonly<Record<Input, "policy" | "expansion" | "node">> = {
  files: "policy",
  facts: "node",
  configuration: "node",
  capabilities: "node",
  secrets: "node",
  peers: "node",
  declarations: "node",
  claims: "expansion",
  warnings: "policy",
};

/** Whether code that reads only these inputs does the same for every node, given the same variables. */
export function sameForEveryNode(reads: Iterable<Input>): boolean {
  return [...reads].every((input) => OWNER[input] !== "node");
}
