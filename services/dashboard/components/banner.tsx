import type { ComponentChildren, VNode } from "preact";
import { STATE_STYLES, type State } from "./state-styles.ts";
import { Glyph } from "./state.tsx";

interface Props {
  readonly state: State;
  readonly title: string;
  readonly children?: ComponentChildren;
}

export function Banner({ state, title, children }: Props): VNode {
  const { tone } = STATE_STYLES[state];
  return (
    <section class={`banner ${tone}`} role={tone === "bad" ? "alert" : "note"}>
      <Glyph state={state} />
      <div>
        <h2>{title}</h2>
        {children}
      </div>
    </section>
  );
}
