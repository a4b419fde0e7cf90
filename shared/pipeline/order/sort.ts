import { componentsOf } from "./components.ts";
import { cycleThrough } from "./cycle.ts";
import type { Edge, Vertex } from "./graph.ts";

/** Puts each vertex after all that it must follow, dropping edges that give way where that is needed. */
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

/** Kahn's algorithm. When it is stuck, it frees a vertex that only optional edges hold. */
class Sorter {
  readonly sorted: Vertex[] = [];
  readonly #optional: (edge: Edge) => boolean;
  readonly #placed: Uint8Array;
  readonly #waitingFor: Int32Array;
  readonly #boundTo: Int32Array;
  readonly #unbound: Vertex[] = [];

  constructor(vertices: readonly Vertex[], optional: (edge: Edge) => boolean) {
    this.#optional = optional;
    this.#placed = new Uint8Array(vertices.length);
    this.#waitingFor = new Int32Array(vertices.length);
    this.#boundTo = new Int32Array(vertices.length);
    for (const vertex of vertices) this.#count(vertex);
    let next = 0;
    const drain = (): void => {
      for (let vertex = this.sorted[next]; vertex !== undefined; vertex = this.sorted[++next])
        this.#release(vertex);
    };
    drain();
    for (const vertex of this.#unbound) {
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
    let bound = 0;
    for (const edge of vertex.incoming) if (!this.#optional(edge)) bound++;
    this.#settle(vertex, vertex.incoming.length, bound);
  }

  #release({ outgoing }: Vertex): void {
    for (const edge of outgoing) {
      const { id } = edge.to;
      if (edge.dropped) continue;
      this.#settle(
        edge.to,
        (this.#waitingFor[id] ?? 0) - 1,
        (this.#boundTo[id] ?? 0) - Number(!this.#optional(edge)),
      );
    }
  }

  #settle(vertex: Vertex, waitingFor: number, boundTo: number): void {
    this.#waitingFor[vertex.id] = waitingFor;
    this.#boundTo[vertex.id] = boundTo;
    if (waitingFor === 0) this.#place(vertex);
    else if (boundTo === 0) this.#unbound.push(vertex);
  }

  #place(vertex: Vertex): void {
    this.#placed[vertex.id] = 1;
    this.sorted.push(vertex);
  }
}
