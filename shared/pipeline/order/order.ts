import type { ResolvedPolicy } from "../resolver/resolve.ts";
import { Graph, type Vertex } from "./graph.ts";
import { RefreshIndex } from "./refreshes.ts";
import { sortVertices } from "./sort.ts";

/** The order between a node's declarations, computed on first use. It does not depend on a snapshot. */
export class Order {
  readonly #resolved: ResolvedPolicy;
  #sorted: readonly Vertex[] | undefined;
  #refreshes: RefreshIndex | undefined;

  constructor(resolved: ResolvedPolicy) {
    this.#resolved = resolved;
  }

  /** The vertices in topological order. Throws if there is a cycle. */
  get sorted(): readonly Vertex[] {
    const { all, relationships, impliedRelationships } = this.#resolved;
    return (this.#sorted ??= sortVertices(
      new Graph(all, relationships.concat(impliedRelationships()), "all").vertices,
    ));
  }

  get refreshes(): RefreshIndex {
    const { declarations, relationships } = this.#resolved;
    return (this.#refreshes ??= new RefreshIndex(declarations, relationships));
  }

  /** Throws if there is a cycle. Implied relationships are soft edges, so they need not be looked up for this. */
  check(): void {
    const { all, relationships } = this.#resolved;
    if (relationships.length > 0) sortVertices(new Graph(all, relationships, "related").vertices);
  }
}
