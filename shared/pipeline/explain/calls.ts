import { append } from "../multimap.ts";
import type { CallNode, Expression } from "../parser/ast.ts";
import { childrenOf } from "../parser/walk.ts";
import type { Definition } from "../resolver/binder/definition.ts";
import type { CompiledVariables, Frame } from "../resolver/compiler/frame.ts";
import type { CallingFrame } from "../resolver/evaluator/state.ts";

/** One evaluation of a function or a constant. */
export interface TracedCall {
  readonly definition: Definition;
  readonly variables: CompiledVariables;
  readonly frame: Frame;
  /** None for a constant. */
  readonly caller: CallingFrame | undefined;
}

/** The calls that an evaluation made. They are recorded, since evaluating one again might enter a branch that was not taken. */
export class CallTrace {
  readonly #byFrame = new Map<Frame, TracedCall>();
  readonly #constants = new Map<Definition, TracedCall>();
  /** Each is listed under its caller's frame and all frames around that, so one in a comprehension is found too. */
  readonly #byCaller = new Map<Frame, Map<CallNode, TracedCall[]>>();

  add(call: TracedCall): void {
    const { definition, frame, caller } = call;
    this.#byFrame.set(frame, call);
    if (caller === undefined) return void this.#constants.set(definition, call);
    for (let around: Frame | undefined = caller.frame; around !== undefined; around = around.outer) {
      const calls = this.#byCaller.get(around) ?? new Map<CallNode, TracedCall[]>();
      this.#byCaller.set(around, calls);
      append(calls, caller.site.syntax, call);
    }
  }

  /** The call whose outermost frame this is. */
  withFrame(frame: Frame): TracedCall | undefined {
    return this.#byFrame.get(frame);
  }

  /** Undefined if nothing has read it. */
  ofConstant(definition: Definition): TracedCall | undefined {
    return this.#constants.get(definition);
  }

  /** The calls that an expression made in a frame, by their syntax. Those among their arguments are not listed. */
  madeBy(expression: Expression, frame: Frame): Map<CallNode, readonly TracedCall[]> {
    const found = new Map<CallNode, readonly TracedCall[]>();
    const made = this.#byCaller.get(frame);
    const visit = (node: Expression): void => {
      const calls = node.kind === "call" ? made?.get(node) : undefined;
      if (node.kind === "call" && calls !== undefined) found.set(node, calls);
      else childrenOf(node).forEach(visit);
    };
    if (made !== undefined) visit(expression);
    return found;
  }
}
