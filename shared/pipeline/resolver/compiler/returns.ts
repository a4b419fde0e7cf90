import type { ReturnNode } from "../../parser/ast.ts";
import type { Evaluate, Execute, Frame } from "./frame.ts";

export function compileReturn(statement: ReturnNode, evaluate: Evaluate): Execute {
  return (frame) => {
    outermostFrame(frame).returned = { value: evaluate(frame), statement, frame };
  };
}

/** Unlike `sequence`, it skips no statement that needs an unknown value, since that one might have returned. */
export function untilReturn(statements: readonly Execute[]): Execute {
  return (frame) => {
    const outermost = outermostFrame(frame);
    for (const statement of statements) {
      if (outermost.returned !== undefined) return;
      statement(frame);
    }
  };
}

export function outermostFrame(frame: Frame): Frame {
  return frame.outer === undefined ? frame : outermostFrame(frame.outer);
}
