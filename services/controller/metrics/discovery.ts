import Type from "typebox";
import type { NodeSummary } from "../nodes/summaries.ts";

/** An entry of Prometheus's HTTP service discovery. */
export const TargetGroup = Type.Object({
  targets: Type.Array(Type.String()),
  labels: Type.Object({
    node: Type.String(),
    environment: Type.String(),
    tags: Type.String({ description: "Sorted, with a comma before and after each, as in ,eu,web," }),
  }),
});
export type TargetGroup = Type.Static<typeof TargetGroup>;

/**
 * A target is the address that the agent last connected from, never one that it claims, so a node cannot
 * point Prometheus at another machine. Absent nodes stay listed, so that they show as down.
 */
export function targetGroups(nodes: readonly NodeSummary[], fixedPort: number | undefined): TargetGroup[] {
  return nodes.flatMap(({ name, environment, tags, connection }) => {
    const port = fixedPort ?? connection?.metricsPort;
    if (port === undefined) return [];
    const labels = {
      node: name,
      environment,
      tags: tags.length === 0 ? "" : `,${tags.toSorted().join(",")},`,
    };
    return [{ targets: [`${hostOf(connection?.address ?? name)}:${port}`], labels }];
  });
}

function hostOf(address: string): string {
  const host = address.replace(/^::ffff:(?=\d+\.)/, "");
  return host.includes(":") ? `[${host}]` : host;
}
