import type { Peer, PeerQuery } from "../../../protocol/peers.ts";
import type { Finding } from "../../diagnostics/mistake.ts";
import type { Span } from "../../diagnostics/span.ts";
import type { DeclarationNode, Name } from "../../parser/ast.ts";
import type { Declaration, Position } from "../declaration.ts";
import type { Definition } from "../policy/definition.ts";
import type { Definitions } from "../policy/definitions.ts";
import type { Resources } from "../policy/resources.ts";
import type { Given } from "../run/given.ts";
import type { Recording } from "../run/recording.ts";
import type { Budget } from "../values/budget.ts";
import type { TypeIdentity, Value } from "../values/value.ts";
import type { Scope } from "./scope.ts";

/** The variables of one run through a body or a loop. A slot is undefined until its variable is assigned. */
export interface Frame extends Position {
  readonly slots: (Value | undefined)[];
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
  readonly scope: Scope;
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
  readonly scope: Scope;
  /** The slots that a frame starts with: the defaults that are literals. */
  readonly blank: readonly (Value | undefined)[];
  readonly weight: number;
  readonly span: Span;
  /** It reads nothing of the node, and does nothing but declare execs, outside any loop. */
  readonly selfContained: boolean;
  readonly execute: Execute;
}

/** What compiled code, which holds nothing of any node, may ask of the evaluation that runs it. */
export interface Run {
  readonly definitions: Definitions;
  readonly resources: Resources;
  readonly given: Given;
  readonly budget: Budget;
  readonly secrets: Set<string>;
  /** The variables being worked out ahead of their turn, outermost first. */
  readonly awaited: { readonly frame: Frame; readonly name: Name }[];
  /** The class parameters whose values are not known. */
  readonly doubted: ReadonlySet<Name>;
  /** Goes on if the error only says that something is not known yet, and else throws it again. */
  passOver(error: unknown): void;
  declare(site: Site, frame: Frame): void;
  include(name: string, span: Span, frame: Frame): void;
  declared(type: TypeIdentity, prefix: string, span: Span): readonly string[];
  peers(query: PeerQuery): readonly Peer[];
  warn(finding: Finding, owner: Declaration | undefined): void;
}
