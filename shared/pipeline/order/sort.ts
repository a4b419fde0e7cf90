import { componentsOf } from "./components.ts";
import { cycleThrough } from "./cycle.ts";
import type { Edge, Vertex } from "./graph.ts";

/** Sorts topologically. Soft edges that lie on a cycle are dropped as needed; any other cycle is an error. */
export function sortVertices(vertices: readonly Vertex[]): readonly Vertex[] {
  const plain = new Sorter(vertices, () => false);
  if (plain.sorted.length === vertices.length) return plain.sorted;
  const component = componentsOf(vertices);
  const lenient = new Sorter(
    vertices,
    ({ from, to, soft }) => soft && component[from.id] === component[to.id],
  );
  if (lenient.sorted.length === vertices.length) return lenient.sorted;
  throw cycleThrough(vertices.filter((vertex) => !lenient.placed(vertex)));
}

/** Kahn's algorithm. When no vertex is ready, it takes one that waits only for optional edges, and drops those. */
class Sorter {
  readonly sorted: Vertex[] = [];
  readonly #optional: (edge: Edge) => boolean;
  readonly #placed: Uint8Array;
  readonly #edgesLeft: Int32Array;
  readonly #requiredEdgesLeft: Int32Array;
  readonly #onlyOptionalLeft: Vertex[] = [];

  constructor(vertices: readonly Vertex[], optional: (edge: Edge) => boolean) {
    this.#optional = optional;
    this.#placed = new Uint8Array(vertices.length);
    this.#edgesLeft = new Int32Array(vertices.length);
    this.#requiredEdgesLeft = new Int32Array(vertices.length);
    for (const vertex of vertices) this.#count(vertex);
    let next = 0;
    const drain = (): void => {
      for (let vertex = this.sorted[next]; vertex !== undefined; vertex = this.sorted[++next])
        this.#release(vertex);
    };
    drain();
    for (const vertex of this.#onlyOptionalLeft) {
      if (this.placed(vertex)) continue;
      for (const edge of vertex.incoming) edge.dropped = !this.placed(edge.from);
      this.#place(vertex);
      drain();
    }
  }

  placed({ id }: Vertex): boolean {
    return this.#placed[id] === 1;
  }

  #count(vertex: Vertex): void {
    let required = 0;
    for (const edge of vertex.incoming) if (!this.#optional(edge)) required++;
    this.#update(vertex, vertex.incoming.length, required);
  }

  #release({ outgoing }: Vertex): void {
    for (const edge of outgoing) {
      const { id } = edge.to;
      if (edge.dropped) continue;
      this.#update(
        edge.to,
        (this.#edgesLeft[id] ?? 0) - 1,
        (this.#requiredEdgesLeft[id] ?? 0) - Number(!this.#optional(edge)),
      );
    }
  }

  #update(vertex: Vertex, edgesLeft: number, requiredEdgesLeft: number): void {
    this.#edgesLeft[vertex.id] = edgesLeft;
    this.#requiredEdgesLeft[vertex.id] = requiredEdgesLeft;
    if (edgesLeft === 0) this.#place(vertex);
    else if (requiredEdgesLeft === 0) this.#onlyOptionalLeft.push(vertex);
  }

  #place(vertex: Vertex): void {
    this.#placed[vertex.id] = 1;
    this.sorted.push(vertex);
  }
}
