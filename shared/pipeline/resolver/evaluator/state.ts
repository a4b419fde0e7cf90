import type { Peer, PeerQuery } from "../../../protocol/nodes/peers.ts";
import type { ParameterNode } from "../../parser/ast.ts";
import type { Body, Frame, EvaluationContext } from "../compiler/frame.ts";
import type { Scope } from "../compiler/scope.ts";
import type { Declaration } from "../declaration.ts";
import type { CompiledPolicy } from "../policy/compiled-policy.ts";
import type { Definition } from "../policy/definition.ts";
import type { Budget } from "../values/budget.ts";
import type { NodeReader } from "./node-data.ts";
import type { Relationships } from "./relationships.ts";
import type { DeclarationList } from "./declaration-list.ts";
import type { Registry } from "./registry.ts";

/** Where an evaluation starts. Looking a class of the run list up may fail, and so is part of it. */
export interface Roots {
  readonly block: Definition | undefined;
  readonly runList: readonly (() => Definition)[];
}

/** What outlives one pass over the policy. */
export interface EvaluatorOptions {
  readonly given: NodeReader;
  readonly budget: Budget;
  /** The classes whose includes are passed over, since an earlier pass saw them declared afterwards. */
  readonly deferredClasses: ReadonlySet<Definition>;
  /** Throws `Unknown` if there is no answer yet. */
  readonly peers: (query: PeerQuery) => readonly Peer[];
  /** Sees the frame around each declaration's statement, and the one inside its body. */
  readonly observe?: (
    side: "around" | "inside",
    declaration: Declaration,
    scope: Scope<Frame>,
    frame: Frame,
  ) => void;
  /** Set when no node is meant. It tells which of a class's parameters are unknown if no argument fills them. */
  readonly isUnknown?: (parameter: ParameterNode) => boolean;
}

/** One pass over a policy for one node, as the code that realizes classes and defines sees it. */
export interface EvaluatorState extends EvaluationContext {
  readonly policy: CompiledPolicy;
  readonly options: EvaluatorOptions;
  readonly registry: Registry;
  readonly declarationList: DeclarationList;
  readonly relationships: Relationships;
  /** Whether a statement was cut short, so that what it would have declared is missing. */
  readonly incomplete: boolean;
  /** Runs a body, and reports its mistakes. Gives the frame if it ran to its end. */
  execute(body: Body, owner: Declaration | undefined, slots: Frame["slots"]): Frame | undefined;
}
