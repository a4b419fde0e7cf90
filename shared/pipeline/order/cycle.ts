import { DiagnosticError, type RawNote } from "../diagnostics/error.ts";
import { shortened } from "../diagnostics/wording.ts";
import { type Declaration, referenceTo, spanOf, writtenAs } from "../resolver/declaration.ts";
import type { Edge, Vertex } from "./graph.ts";

const MAX_PATH_LENGTH = 40;

/** Describes a cycle among vertices that could not be sorted, in terms of what the policy wrote. */
export function cycleThrough(unsorted: readonly Vertex[]): DiagnosticError {
  const edges = findCycle(unsorted);
  const names: string[] = [];
  const notes: RawNote[] = [];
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
        notes.push({ message: `${first} comes before ${then}`, span });
    } else if (first !== then) {
      const [inner, outer] =
        declaration.depth > previous.depth ? [declaration, previous] : [previous, declaration];
      notes.push({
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
    names.length > MAX_PATH_LENGTH
      ? [...names.slice(0, MAX_PATH_LENGTH - 1), "…", ...names.slice(-1)]
      : names;
  const span = notes[0]?.span ?? (previous && spanOf(writtenAs(previous).written));
  return new DiagnosticError("order-cycle", `The order has a cycle: ${path.join(" → ")}.`, span, {
    notes: notes.slice(0, MAX_PATH_LENGTH),
  });
}

function label(declaration: Declaration): string {
  const { written, names } = writtenAs(declaration);
  return shortened(referenceTo(written, names));
}

/** The edges of one cycle that has no soft edge, starting with one that the policy wrote. */
function findCycle(unsorted: readonly Vertex[]): Edge[] {
  // Removes the vertices that no such cycle leads to. Each of the rest has a hard edge from another of them, so
  // walking those edges backwards must repeat a vertex.
  const remaining = new Set(unsorted);
  const isHard = ({ from, soft }: Edge): boolean => !soft && remaining.has(from);
  const candidates = [...unsorted];
  for (const vertex of candidates) {
    if (!remaining.has(vertex) || vertex.incoming.some(isHard)) continue;
    remaining.delete(vertex);
    for (const { to } of vertex.outgoing) candidates.push(to);
  }
  const reachedAt = new Map<Vertex, number>();
  const walk: Edge[] = [];
  let [vertex] = remaining;
  while (vertex !== undefined && !reachedAt.has(vertex)) {
    reachedAt.set(vertex, walk.length);
    const edge: Edge | undefined = vertex.incoming.find(isHard);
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
