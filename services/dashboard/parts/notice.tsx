import type { ComponentChildren, VNode } from "preact";
import { LOOKS, type State } from "./looks.ts";
import { Glyph } from "./state.tsx";

interface Props {
  readonly state: State;
  readonly title: string;
  readonly children?: ComponentChildren;
}

export function Notice({ state, title, children }: Props): VNode {
  const { tone } = LOOKS[state];
  return (
    <section class={`notice ${tone}`} role={tone === "bad" ? "alert" : "note"}>
      <Glyph state={state} />
      <div>
        <h2>{title}</h2>
        {children}
      </div>
    </section>
  );
}
