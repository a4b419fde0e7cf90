import type { Peer, PeerQuery } from "../../../protocol/nodes/peers.ts";
import type { Finding } from "../../diagnostics/mistake.ts";
import type { Span } from "../../diagnostics/span.ts";
import type { Argument, DeclarationNode } from "../../parser/ast.ts";
import type { Declaration, Exec, Position } from "../declaration.ts";
import type { Definition } from "../policy/definition.ts";
import type { Definitions } from "../policy/definitions.ts";
import type { Resources } from "../policy/resources.ts";
import type { Given } from "../run/given.ts";
import type { TypeIdentity, Value } from "../values/value.ts";
import type { Forcing, Holder, Scope } from "./scope.ts";

/** The variables of one run through a body or a loop. */
export interface Frame extends Position, Holder {
  /** Around a loop's frame. */
  readonly outer: Frame | undefined;
  readonly run: Run;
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
  recording: Recording | undefined;
}

/** A definition's compiled body. */
export interface Body {
  readonly scope: Scope<Frame>;
  /** The slots that a frame starts with: the defaults that are literals. */
  readonly blank: readonly (Value | undefined)[];
  readonly weight: number;
  readonly span: Span;
  /** It reads nothing of the node, and does nothing but declare execs, outside any loop. */
  readonly selfContained: boolean;
  readonly execute: Execute;
}

/**
 * All that came of one run of a self-contained body. Most files are the same on most nodes, and repeating
 * this is several times faster than running the body again. It holds nothing of the evaluation that made it.
 */
export interface Recording {
  readonly title: Value;
  readonly values: readonly Value[];
  readonly slots: Frame["slots"];
  readonly work: number;
  readonly execs: readonly RecordedExec[];
  readonly relations: readonly RecordedRelation[];
}

interface RecordedExec extends Pick<Declaration, "definition" | "names"> {
  readonly site: DeclarationNode;
  readonly exec: Exec;
}

interface RecordedRelation {
  readonly argument: Argument;
  readonly value: Value | Evaluate;
  /** Indexes into the recording's execs. */
  readonly subjects: readonly number[];
}

/** What compiled code, which holds nothing of any node, may ask of the evaluation that runs it. */
export interface Run extends Forcing {
  readonly definitions: Definitions;
  readonly resources: Resources;
  readonly given: Given;
  readonly secrets: Set<string>;
  /** Goes on if the error only says that something is not known yet, and else throws it again. */
  passOver(error: unknown): void;
  declare(site: Site, frame: Frame): void;
  include(name: string, span: Span, frame: Frame): void;
  declared(type: TypeIdentity, prefix: string, span: Span): readonly string[];
  peers(query: PeerQuery): readonly Peer[];
  warn(finding: Finding, owner: Declaration | undefined): void;
}
