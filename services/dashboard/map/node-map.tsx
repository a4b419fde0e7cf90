import type { VNode } from "preact";
import { LOOKS } from "../parts/looks.ts";
import { Glyph } from "../parts/state.tsx";
import type { Cell } from "./cell.ts";
import { Mosaic } from "./mosaic.tsx";

const MOST_TILES = 72;
// A canary wave deserves names, however large its fleet.
const HANDFUL = 8;

interface Props {
  readonly label: string;
  readonly cells: readonly Cell[];
  /** Of all the maps that are shown together, so that they have one scale. */
  readonly total: number;
}

/** Nodes as named tiles while there are few, and as a painted mosaic when there are many. */
export function NodeMap({ label, cells, total }: Props): VNode {
  if (total > MOST_TILES && cells.length > HANDFUL)
    return <Mosaic label={label} cells={cells} total={total} />;
  return (
    <ul class="tiles" aria-label={label}>
      {cells.map(({ name, state, note, href, isFaded }) => (
        <li key={name}>
          <a
            class={`tile ${LOOKS[state].tone} ${isFaded ? "faded" : ""}`}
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
