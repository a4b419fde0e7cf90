import type { Peer, PeerQuery } from "../../../protocol/nodes/peers.ts";
import type { RawDiagnostic } from "../../diagnostics/error.ts";
import type { Span } from "../../diagnostics/span.ts";
import type { Argument, DeclarationNode } from "../../parser/ast.ts";
import type { Declaration, Exec, Ownership } from "../declaration.ts";
import type { Definition } from "../policy/definition.ts";
import type { Definitions } from "../policy/definitions.ts";
import type { Resources } from "../policy/resources.ts";
import type { NodeReader } from "../evaluator/node-data.ts";
import type { TypeIdentity, Value } from "../values/value.ts";
import type { Forcing, Holder, Scope } from "./scope.ts";

/** The variables of one run through a body or a loop. */
export interface Frame extends Ownership, Holder {
  /** Around a loop's frame. */
  readonly outer: Frame | undefined;
  readonly evaluation: EvaluationContext;
}

/** A compiled expression. */
export interface Evaluate {
  (frame: Frame): Value;
  /** Its value, if that is the same in every frame. */
  known?: Value;
}

/** A compiled statement. */
export type Execute = (frame: Frame) => void;

/** A compiled declaration statement. */
export interface Site {
  readonly node: DeclarationNode;
  readonly scope: Scope<Frame>;
  /** None for `class { … }`, whose title names the definition. */
  readonly definition: Definition | undefined;
  readonly title: Evaluate;
  readonly arguments: readonly Evaluate[];
  /** The body that it runs, once it has. */
  body: Body | undefined;
  recording: CachedExpansion | undefined;
}

/** A definition's compiled body. */
export interface Body {
  readonly scope: Scope<Frame>;
  /** The slots that a frame starts with: the defaults that are literals. */
  readonly blank: readonly (Value | undefined)[];
  readonly work: number;
  readonly span: Span;
  /** It reads nothing of the node, and does nothing but declare execs, outside any loop. */
  readonly selfContained: boolean;
  readonly execute: Execute;
}

/**
 * All that came of one run of a self-contained body. Most files are the same on most nodes, and repeating
 * this is several times faster than running the body again. It holds nothing of the evaluation that made it.
 */
export interface CachedExpansion {
  readonly title: Value;
  readonly values: readonly Value[];
  readonly slots: Frame["slots"];
  readonly work: number;
  readonly execs: readonly CachedExec[];
  readonly relationships: readonly CachedRelationship[];
}

interface CachedExec extends Pick<Declaration, "definition" | "names"> {
  readonly site: DeclarationNode;
  readonly exec: Exec;
}

interface CachedRelationship {
  readonly argument: Argument;
  readonly value: Value | Evaluate;
  /** Indexes into the recording's execs. */
  readonly subjects: readonly number[];
}

/** What compiled code, which holds nothing of any node, may ask of the evaluation that runs it. */
export interface EvaluationContext extends Forcing {
  readonly definitions: Definitions;
  readonly resources: Resources;
  readonly given: NodeReader;
  readonly secrets: Set<string>;
  /** Goes on if the error only says that something is not known yet, and else throws it again. */
  skipIfUnknown(error: unknown): void;
  declare(site: Site, frame: Frame): void;
  include(name: string, span: Span, frame: Frame): void;
  declared(type: TypeIdentity, prefix: string, span: Span): readonly string[];
  peers(query: PeerQuery): readonly Peer[];
  warn(diagnostic: RawDiagnostic, owner: Declaration | undefined): void;
}
