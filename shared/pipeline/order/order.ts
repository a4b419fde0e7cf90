import type { Resolved } from "../resolver/resolve.ts";
import { givesWay, Graph, type Vertex } from "./graph.ts";
import { Refreshes } from "./refreshes.ts";
import { sortVertices } from "./sort.ts";

/** The order between a node's declarations, worked out when first needed. It does not depend on a snapshot. */
export class Order {
  readonly #resolved: Resolved;
  #sorted: readonly Vertex[] | undefined;
  #refreshes: Refreshes | undefined;

  constructor(resolved: Resolved) {
    this.#resolved = resolved;
  }

  /** Each vertex after all that it must follow. Throws if there is a cycle. */
  get sorted(): readonly Vertex[] {
    const { all, links } = this.#resolved;
    return (this.#sorted ??= sortVertices(new Graph(all, links).vertices));
  }

  get refreshes(): Refreshes {
    const { declarations, links } = this.#resolved;
    return (this.#refreshes ??= new Refreshes(declarations, links));
  }

  /** Throws if there is a cycle, which only a relationship that does not give way can make. */
  check(): void {
    if (!this.#resolved.links.every(givesWay)) void this.sorted;
  }
}
