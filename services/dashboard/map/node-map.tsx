import type { VNode } from "preact";
import { STATE_STYLES } from "../components/state-styles.ts";
import { Glyph } from "../components/state.tsx";
import type { Cell } from "./cell.ts";
import { CanvasMap } from "./canvas-map.tsx";

const MAX_TILES = 72;
// A small group, such as a canary wave, gets named tiles however large the fleet is.
const MAX_SMALL_GROUP = 8;

interface Props {
  readonly label: string;
  readonly cells: readonly Cell[];
  /** The nodes in all the maps that are shown together, so that they have one scale. */
  readonly total: number;
}

/** Nodes as named tiles while there are few, and on a canvas when there are many. */
export function NodeMap({ label, cells, total }: Props): VNode {
  if (total > MAX_TILES && cells.length > MAX_SMALL_GROUP)
    return <CanvasMap label={label} cells={cells} total={total} />;
  return (
    <ul class="tiles" aria-label={label}>
      {cells.map(({ name, state, note, href, isFaded }) => (
        <li key={name}>
          <a
            class={`tile ${STATE_STYLES[state].tone} ${isFaded ? "faded" : ""}`}
            href={href}
            title={`${name}: ${note}`}
          >
            <Glyph state={state} />
            <span>
              <b>{name}</b>
              <small>{note}</small>
            </span>
          </a>
        </li>
      ))}
    </ul>
  );
}
