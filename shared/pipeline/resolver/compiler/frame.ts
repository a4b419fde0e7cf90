import type { Span } from "../../diagnostics/span.ts";
import type { CallNode, DeclarationNode, IfNode, Name, ReturnNode } from "../../parser/ast.ts";
import type { Bindings } from "../binder/bindings.ts";
import type { Definition } from "../binder/definition.ts";
import type { Variable } from "../binder/scope.ts";
import type { Claim } from "../claims/claim.ts";
import type { Exec, Ownership } from "../declaration.ts";
import type { CallContext } from "../functions/call.ts";
import type { Inputs, NodeRead } from "../functions/inputs.ts";
import type { Value } from "../values/value.ts";

/** The variables' values in one execution of a body, or one iteration of a loop. */
export interface Frame extends Ownership {
  readonly slots: Slots;
  /** For a loop's frame, the frame around it. */
  readonly outer: Frame | undefined;
  readonly evaluation: EvaluationContext;
  /** Set in the outermost frame of a function or constant, once it has its value. */
  returned?: Returned | undefined;
}

export interface Returned {
  readonly value: Value;
  readonly statement: ReturnNode;
  /** The frame of the statement, which may be a loop's. */
  readonly frame: Frame;
}

/** A compiled call of one of the policy's own functions. */
export interface CallSite {
  readonly syntax: CallNode;
  readonly definition: Definition;
  /** Those of the body that holds the call. */
  readonly variables: CompiledVariables;
}

/** By `Variable.slot`. A slot is undefined until its variable is assigned. */
export type Slots = (Value | undefined)[];

/** A compiled expression. */
export interface Evaluate {
  (frame: Frame): Value;
  /** Its value, if that is the same in every frame. */
  constant?: Value;
}

/** A compiled statement. */
export type Execute = (frame: Frame) => void;

/** A compiled declaration statement. */
export interface Site {
  readonly syntax: DeclarationNode;
  /** Those of the body that holds the statement. */
  readonly variables: CompiledVariables;
  /** None for `class { … }`, whose title names the definition. */
  readonly definition: Definition | undefined;
  readonly title: Evaluate;
  readonly arguments: readonly Evaluate[];
  /** The values of the arguments, if all are constants. */
  readonly constants: readonly Value[] | undefined;
  /** Whether any of the arguments is a relationship. */
  readonly hasRelationships: boolean;
  /** The index of the argument `keep`. It is negative if there is none. */
  readonly keepIndex: number;
  /** If it passes maps as arguments: a site that spells their keys out, for each list of keys that it has met. */
  readonly spelledOut: Map<string, Site> | undefined;
  /** The body of the define that it declares, from its first execution on. */
  body: Body | undefined;
  /** Its part of the define cache. */
  cache: SiteCache | undefined;
}

export interface SiteCache {
  /** Most statements need no other, and so no map. */
  first: Expansion | undefined;
  /** By their first name. */
  others: Map<string, readonly Expansion[]> | undefined;
  /** How much more it may keep, as work. */
  room: number;
}

/** What one execution of a body, or the reading of one exec, did. It holds no reference to that evaluation. */
export interface Expansion {
  readonly names: readonly string[];
  readonly values: readonly Value[];
  /** All that it learnt of the node. */
  readonly reads: readonly NodeRead[];
  /** Without the work of realizing what it declared. */
  readonly work: number;
  readonly effects: readonly Effect[];
  readonly exec: Exec | undefined;
}

export type Effect =
  | { readonly kind: "claim"; readonly claim: Claim; readonly item: string | undefined }
  | { readonly kind: "constant"; readonly definition: Definition; readonly use: Span }
  | ({ readonly kind: "statement"; readonly frame: DetachedFrame } & EvaluatedStatement);

/** A declaration statement whose title and arguments have been evaluated. */
export interface EvaluatedStatement {
  readonly site: Site;
  readonly names: readonly string[];
  readonly values: readonly Value[];
}

/** A frame without its evaluation. */
export interface DetachedFrame extends Pick<Frame, "slots" | "item"> {
  readonly outer: DetachedFrame | undefined;
}

/** A definition's compiled body. */
export interface Body {
  readonly variables: CompiledVariables;
  /** The slots that a frame starts with: the defaults that are literals. */
  readonly initialSlots: Readonly<Slots>;
  /** What one execution costs, without its loops. */
  readonly work: number;
  readonly span: Span;
  /** Whether the define cache can note all that it reads of the node. */
  readonly cacheable: boolean;
  /** It may read the node's other declarations, so it is executed after all bodies that do not. */
  readonly postponed: boolean;
  readonly execute: Execute;
}

/** What it takes to evaluate any variable of one body on demand. */
export interface CompiledVariables {
  readonly bindings: Bindings;
  /** The variables that the compiler has found to be constants so far. */
  readonly constants: Map<Variable, Value>;
  /** The compiled expression of each assignment and default, by the name that it gives a value. */
  readonly sources: Map<Name, Evaluate>;
  /** For each `if`, the index of the branch that it takes. */
  readonly branches: Map<IfNode, (frame: Frame) => number | undefined>;
}

/** What compiled code may ask of the evaluation that executes it. The code itself holds nothing of any node. */
export interface EvaluationContext extends CallContext {
  /** The variables that are being evaluated ahead of their assignments, outermost first. */
  readonly forcing: { readonly frame: Frame; readonly name: Name }[];
  /** The class parameters that the checker treats as unknown. */
  readonly unknownParameters: ReadonlySet<Name>;
  /** How often `inputsFor` was called. */
  readonly inputUses: number;
  /** Compiled code gets these only through `BodyState.use`, which notes what it reads. */
  inputsFor(ownership: Ownership): Inputs;
  /** Returns if the error is an `UnknownValue`, and otherwise throws it again. */
  skipIfUnknown(error: unknown): void;
  declare(site: Site, frame: Frame): void;
  include(name: string, span: Span, frame: Frame): void;
  readonly calls: {
    call(site: CallSite, values: readonly Value[], caller: Frame): Value;
    constant(definition: Definition, use: Span, reader: Ownership): Value;
  };
}
