import type { Resolved } from "../resolver/resolve.ts";
import { Graph, type Vertex } from "./graph.ts";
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
    const { all, links, impliedLinks } = this.#resolved;
    return (this.#sorted ??= sortVertices(new Graph(all, links.concat(impliedLinks())).vertices));
  }

  get refreshes(): Refreshes {
    const { declarations, links } = this.#resolved;
    return (this.#refreshes ??= new Refreshes(declarations, links));
  }

  /** Throws if there is a cycle. Implied links give way, so they need not be looked up for this. */
  check(): void {
    const { all, links } = this.#resolved;
    if (links.length > 0) sortVertices(new Graph(all, links).vertices);
  }
}
