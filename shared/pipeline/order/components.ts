import type { Vertex } from "./graph.ts";

/** Numbers vertices so that two have the same number only if each can be reached from the other (Kosaraju). */
export function componentsOf(vertices: readonly Vertex[]): Int32Array {
  const component = new Int32Array(vertices.length).fill(-1);
  for (const root of finishingOrder(vertices).reverse()) {
    if (component[root.id] !== -1) continue;
    component[root.id] = root.id;
    const reached = [root];
    for (const vertex of reached) {
      for (const { from } of vertex.incoming) {
        if (component[from.id] !== -1) continue;
        component[from.id] = root.id;
        reached.push(from);
      }
    }
  }
  return component;
}

function finishingOrder(vertices: readonly Vertex[]): Vertex[] {
  const seen = new Uint8Array(vertices.length);
  const finished: Vertex[] = [];
  const path = [{ vertex: undefined as Vertex | undefined, next: vertices.values() }];
  for (let top = path.at(-1); top !== undefined; top = path.at(-1)) {
    const vertex = top.next.next().value;
    if (vertex === undefined) {
      if (top.vertex !== undefined) finished.push(top.vertex);
      path.pop();
    } else if (seen[vertex.id] === 0) {
      seen[vertex.id] = 1;
      path.push({ vertex, next: vertex.outgoing.map(({ to }) => to).values() });
    }
  }
  return finished;
}
