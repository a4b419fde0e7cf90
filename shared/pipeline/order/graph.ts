import type { Argument } from "../parser/ast.ts";
import type { Declaration, Link } from "../resolver/declaration.ts";

/** A moment in a run: an exec, the start or end of another declaration, or a junction of many edges. */
export class Vertex {
  readonly id: number;
  readonly declaration: Declaration | undefined;
  readonly incoming: Edge[] = [];
  readonly outgoing: Edge[] = [];

  constructor(id: number, declaration: Declaration | undefined) {
    this.id = id;
    this.declaration = declaration;
  }
}

export interface Edge {
  readonly from: Vertex;
  readonly to: Vertex;
  /** The relationship that asks for it; none for an edge between a declaration and its contents. */
  readonly argument: Argument | undefined;
  /** Nobody wrote this order down, so it gives way where it would close a cycle. */
  readonly yields: boolean;
  dropped: boolean;
}

/**
 * The order between declarations. Contents lie between their owner's start and end, so a relationship
 * between two classes is one edge, however much they hold.
 */
export class Graph {
  readonly vertices: Vertex[] = [];
  readonly #starts: Vertex[] = [];
  readonly #ends: Vertex[] = [];

  constructor(all: readonly Declaration[], links: readonly Link[]) {
    for (const declaration of all) {
      const start = this.#vertex(declaration);
      const end = declaration.exec === undefined ? this.#vertex(declaration) : start;
      if (end !== start) connect(start, end);
      this.#starts.push(start);
      this.#ends.push(end);
    }
    for (const declaration of all) {
      if (declaration.site !== undefined) this.#contain(declaration.owner, declaration);
      for (const { owner } of declaration.repeats ?? []) this.#contain(owner, declaration);
    }
    for (const link of links) this.#relate(link);
  }

  startOf({ id }: Declaration): Vertex {
    return this.#starts[id] as Vertex;
  }

  endOf({ id }: Declaration): Vertex {
    return this.#ends[id] as Vertex;
  }

  #vertex(declaration?: Declaration): Vertex {
    const vertex = new Vertex(this.vertices.length, declaration);
    this.vertices.push(vertex);
    return vertex;
  }

  /** What several owners share is done before any of them ends, and waits for each to start if it can. */
  #contain(owner: Declaration | undefined, inner: Declaration): void {
    if (owner === undefined) return;
    connect(this.startOf(owner), this.startOf(inner), undefined, inner.repeats !== undefined);
    connect(this.endOf(inner), this.endOf(owner));
  }

  #relate(link: Link): void {
    const { argument } = link;
    const [earlier, later] = sidesOf(link);
    const yields = givesWay(link);
    if (earlier.length > 1 && later.length > 1 && !yields) {
      const junction = this.#vertex();
      for (const first of earlier) connect(this.endOf(first), junction, argument);
      for (const then of later) connect(junction, this.startOf(then), argument);
      return;
    }
    for (const first of earlier)
      for (const then of later) connect(this.endOf(first), this.startOf(then), argument, yields);
  }
}

export function sidesOf({
  kind,
  subjects,
  targets,
}: Link): [earlier: readonly Declaration[], later: readonly Declaration[]] {
  return kind === "before" || kind === "notify" ? [subjects, targets] : [targets, subjects];
}

/** The library's `after` is a guess at what the policy wants, and the policy's own word counts for more. */
export function givesWay({ kind, argument }: Link): boolean {
  return kind === "after" && argument.file.library;
}

function connect(from: Vertex, to: Vertex, argument?: Argument, yields = false): void {
  const edge = { from, to, argument, yields, dropped: false };
  from.outgoing.push(edge);
  to.incoming.push(edge);
}
