import { Mistake, type Remark } from "../diagnostics/mistake.ts";
import { shortened } from "../diagnostics/wording.ts";
import { type Declaration, referenceTo, spanOf, writtenAs } from "../resolver/declaration.ts";
import type { Edge, Vertex } from "./graph.ts";

const LONGEST_PATH = 40;

/** Describes a cycle among vertices that could not be sorted, in terms of what the policy wrote. */
export function cycleThrough(stuck: readonly Vertex[]): Mistake {
  const edges = findCycle(stuck);
  const names: string[] = [];
  const remarks: Remark[] = [];
  let previous = edges.findLast(({ to }) => to.declaration !== undefined)?.to.declaration;
  for (const {
    to: { declaration },
    argument,
  } of edges) {
    if (declaration === undefined || previous === undefined) continue;
    const [first, then] = [label(previous), label(declaration)];
    if (argument !== undefined) {
      const span = argument.file.library ? spanOf(writtenAs(declaration).written) : argument;
      if (first !== then || !argument.file.library)
        remarks.push({ message: `${first} comes before ${then}`, span });
    } else if (first !== then) {
      const [inner, outer] =
        declaration.depth > previous.depth ? [declaration, previous] : [previous, declaration];
      remarks.push({
        message: `${label(inner)} is part of ${label(outer)}`,
        span: spanOf(writtenAs(inner).written),
      });
    }
    if (names.length === 0) names.push(first);
    if (names.at(-1) !== then) names.push(then);
    previous = declaration;
  }
  if (names.length === 1) names.push(...names);
  const path =
    names.length > LONGEST_PATH ? [...names.slice(0, LONGEST_PATH - 1), "…", ...names.slice(-1)] : names;
  const span = remarks[0]?.span ?? (previous && spanOf(writtenAs(previous).written));
  return new Mistake("order-cycle", `The order has a cycle: ${path.join(" → ")}.`, span, {
    remarks: remarks.slice(0, LONGEST_PATH),
  });
}

function label(declaration: Declaration): string {
  const { written, names } = writtenAs(declaration);
  return shortened(referenceTo(written, names));
}

/** The edges of one cycle that cannot give way, starting with one that the policy wrote. */
function findCycle(stuck: readonly Vertex[]): Edge[] {
  // Without the vertices that merely follow a cycle of firm edges, walking backwards must come round.
  const remaining = new Set(stuck);
  const holds = ({ from, yields }: Edge): boolean => !yields && remaining.has(from);
  const doubtful = [...stuck];
  for (const vertex of doubtful) {
    if (!remaining.has(vertex) || vertex.incoming.some(holds)) continue;
    remaining.delete(vertex);
    for (const { to } of vertex.outgoing) doubtful.push(to);
  }
  const reachedAt = new Map<Vertex, number>();
  const walk: Edge[] = [];
  let [vertex] = remaining;
  while (vertex !== undefined && !reachedAt.has(vertex)) {
    reachedAt.set(vertex, walk.length);
    const edge: Edge | undefined = vertex.incoming.find(holds);
    if (edge !== undefined) walk.push(edge);
    vertex = edge?.from;
  }
  const cycle = walk.slice(vertex && reachedAt.get(vertex)).reverse();
  const start = Math.max(
    0,
    cycle.findIndex(({ argument }) => argument?.file.library === false),
  );
  return [...cycle.slice(start), ...cycle.slice(0, start)];
}
