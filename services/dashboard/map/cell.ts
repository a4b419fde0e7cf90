import type { State } from "../components/state-styles.ts";

/** One node on a map. */
export interface Cell {
  readonly name: string;
  readonly state: State;
  /** Its state in words. */
  readonly note: string;
  readonly href: string;
  /** A search has left it out. */
  readonly isFaded?: boolean;
}
