import type { PreviewView } from "../../shared/protocol/api/previews.ts";

/** Rebuilds a node's steps from a preview's JSON by the manual's rules alone, as another program would. */
export function ownSteps({ sections, hostnames }: Pick<PreviewView, "sections" | "hostnames">, node: string) {
  const own = <T extends { nodes?: readonly string[] }>(list: readonly T[]) =>
    list
      .filter(({ nodes }) => nodes?.includes(node) ?? true)
      .map((member) => ({ ...member, nodes: undefined }));
  const steps = sections
    .filter(({ nodes }) => nodes.includes(node))
    .flatMap((section) => section.steps)
    .map(({ positions, commands, guards, changes, diffs, hunks, ...step }) => {
      const [diff] = own(diffs);
      const body = hunks
        .flatMap(({ lines, contexts }) => own(contexts).map((context) => ({ ...context, lines })))
        .sort((a, b) => a.oldStart - b.oldStart)
        .flatMap(({ oldStart, newStart, before, lines, after }) => {
          const all = [...before, ...lines, ...after];
          const count = (sign: string) => all.filter((line) => line[0] === " " || line[0] === sign).length;
          return [`@@ -${oldStart},${count("-")} +${newStart},${count("+")} @@`, ...all];
        });
      const header = diff && [`--- ${diff.created ? "/dev/null" : diff.path}`, `+++ ${diff.path}`];
      const text = header && body.length > 0 ? [...header, ...body, ""].join("\n") : undefined;
      return {
        ...step,
        ...only(own(positions)),
        ...only(own(commands)),
        guards: own(guards),
        changes: own(changes),
        basis: diff?.basis,
        diff: text,
      };
    });
  const values = { "{node.name}": node, "{facts.hostname}": hostnames[node] };
  const filled = JSON.stringify(steps).replace(
    /(\$+)(\{node\.name\}|\{facts\.hostname\})/g,
    (_, dollars, name) => (dollars === "$" ? values[name] : dollars.slice(1) + name),
  );
  return (JSON.parse(filled) as typeof steps).sort(
    (a, b) => a.stage - b.stage || a.name.localeCompare(b.name),
  );
}

function only<T>(list: T[]): T {
  if (list.length !== 1) throw new Error(`A node has ${list.length} of what it should have one of`);
  return list[0]!;
}
