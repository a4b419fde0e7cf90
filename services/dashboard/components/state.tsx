import type { ComponentChildren, VNode } from "preact";
import { labelOf, STATE_STYLES, type State } from "./state-styles.ts";

/** A state's shape, for use beside words that name the state. */
export function Glyph({ state }: { readonly state: State }): VNode {
  const { tone, fill, stroke, mark, spins } = STATE_STYLES[state];
  return (
    <svg class={`glyph ${tone} ${spins ? "spins" : ""}`} viewBox="0 0 16 16" aria-hidden="true">
      {fill && <path class="fill" d={fill} />}
      {stroke && <path class="stroke" d={stroke} />}
      {mark && <path class="mark" d={mark} />}
    </svg>
  );
}

interface Props {
  readonly state: State;
  readonly children?: ComponentChildren;
}

/** A state in shape, colour and words. */
export function Status({ state, children }: Props): VNode {
  return (
    <span class="status">
      <Glyph state={state} />
      {children ?? labelOf(state)}
    </span>
  );
}

/** The state of what a page is about. */
export function Badge({ state, children }: Props): VNode {
  return (
    <span class={`badge ${STATE_STYLES[state].tone}`} role="status">
      <Status state={state}>{children}</Status>
    </span>
  );
}
