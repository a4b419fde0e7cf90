import type { Argument } from "../parser/ast.ts";
import { type Declaration, isImplied, type Relationship } from "../resolver/declaration.ts";

/** A point in the order: an exec, the start or end of another declaration, or a junction of many edges. */
export interface Vertex {
  readonly id: number;
  readonly declaration: Declaration | undefined;
  readonly incoming: Edge[];
  readonly outgoing: Edge[];
}

export interface Edge {
  readonly from: Vertex;
  readonly to: Vertex;
  /** The relationship argument that it comes from. None for an edge between a declaration and its contents. */
  readonly argument: Argument | undefined;
  /** The policy did not write this edge, so it is dropped where it would close a cycle. */
  readonly soft: boolean;
  dropped: boolean;
}

interface Extent {
  readonly start: Vertex;
  readonly end: Vertex;
}

/**
 * The order between declarations. Contents lie between their owner's start and end, so a relationship
 * between two classes is one edge, however much they hold.
 */
export class Graph {
  readonly vertices: Vertex[] = [];
  /** By declaration id. One that no relationship names shares its owner's extent. */
  readonly #extents: (Extent | undefined)[] = [];

  /** An exec that no relationship names is part of no cycle, so a search for those needs only the `related` execs. */
  constructor(all: readonly Declaration[], relationships: readonly Relationship[], execs: "all" | "related") {
    const named = new Uint8Array(all.length);
    for (const { subjects, targets } of relationships) {
      for (const { id } of targets) named[id] = 1;
      if (targets.length > 0) for (const { id } of subjects) named[id] = 1;
    }
    for (const declaration of all) {
      const { id, exec } = declaration;
      this.#place(declaration, named[id] === 1 || (exec !== undefined && execs === "all"));
    }
    for (const { id, repeats } of all) {
      if (repeats !== undefined)
        for (const { owner } of repeats) contain(this.#extentOf(owner), this.#extents[id], true);
    }
    for (const relationship of relationships) this.#relate(relationship);
  }

  #extentOf(declaration: Declaration | undefined): Extent | undefined {
    return declaration && this.#extents[declaration.id];
  }

  #place(declaration: Declaration, isNeeded: boolean): void {
    const { site, owner, exec, repeats } = declaration;
    const outer = site && this.#extentOf(owner);
    if (!isNeeded && repeats === undefined) return void this.#extents.push(outer);
    const start = this.#vertex(declaration);
    const extent = { start, end: exec === undefined ? this.#vertex(declaration) : start };
    if (exec === undefined) connect(start, extent.end);
    contain(outer, extent, repeats !== undefined);
    this.#extents.push(extent);
  }

  #vertex(declaration?: Declaration): Vertex {
    const vertex = { id: this.vertices.length, declaration, incoming: [], outgoing: [] };
    this.vertices.push(vertex);
    return vertex;
  }

  #relate(relationship: Relationship): void {
    const { argument } = relationship;
    const { earlier, later } = sidesOf(relationship);
    const soft = isImplied(argument);
    if (earlier.length > 1 && later.length > 1 && !soft) {
      const junction = this.#vertex();
      for (const first of earlier) connect(this.#extentOf(first)?.end, junction, argument);
      for (const then of later) connect(junction, this.#extentOf(then)?.start, argument);
      return;
    }
    for (const first of earlier) {
      for (const then of later)
        connect(this.#extentOf(first)?.end, this.#extentOf(then)?.start, argument, soft);
    }
  }
}

export function sidesOf({
  argument: { relationship },
  subjects,
  targets,
}: Relationship): Record<"earlier" | "later", readonly Declaration[]> {
  return relationship === "before" || relationship === "notify"
    ? { earlier: subjects, later: targets }
    : { earlier: targets, later: subjects };
}

/** Puts an extent inside another. One that several owners share has only a soft edge from each owner's start. */
function contain(outer: Extent | undefined, inner: Extent | undefined, shared: boolean): void {
  connect(outer?.start, inner?.start, undefined, shared);
  connect(inner?.end, outer?.end);
}

function connect(from: Vertex | undefined, to: Vertex | undefined, argument?: Argument, soft = false): void {
  if (from === undefined || to === undefined) return;
  const edge = { from, to, argument, soft, dropped: false };
  from.outgoing.push(edge);
  to.incoming.push(edge);
}
