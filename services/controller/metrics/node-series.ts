import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { Registry } from "prom-client";
import { addGauge, type Labels, type Sample } from "../../../shared/support/metrics/registry.ts";
import type { NodeSummary } from "../nodes/summaries.ts";

interface Family {
  readonly name: string;
  readonly help: string;
  labels?(node: NodeSummary): Labels;
  /** Undefined where the node has no such series. */
  value(node: NodeSummary): number | undefined;
}

const FAMILIES: readonly Family[] = [
  {
    name: "mosa_node_info",
    help: "Always 1; its labels describe the node.",
    labels: ({ environment, revision = "", connection }) => ({
      environment,
      revision: revision.slice(0, 12),
      agent_version: connection?.agentVersion ?? "",
    }),
    value: () => 1,
  },
  {
    name: "mosa_node_state",
    help: "1 for the state that the node is in.",
    labels: ({ state }) => ({ state }),
    value: () => 1,
  },
  {
    name: "mosa_node_connected",
    help: "Whether its agent is connected.",
    value: (node) => Number(node.isConnected),
  },
  {
    name: "mosa_node_runs_pending",
    help: "Its runs that are queued or under way.",
    value: (node) => node.runs,
  },
  {
    name: "mosa_node_left_behind",
    help: "Things that its policy no longer declares, and that are still there. Left out if there are none.",
    value: (node) => node.leftBehind || undefined,
  },
  {
    name: "mosa_node_last_check_timestamp_seconds",
    help: "When a run or a drift check last judged it.",
    value: ({ checkedAt }) => checkedAt && checkedAt / 1000,
  },
];

export async function renderNodeSeries(nodes: readonly NodeSummary[]): Promise<string> {
  const texts: string[] = [];
  for (const family of FAMILIES) {
    const registry = new Registry();
    addGauge(
      registry,
      family.name,
      family.help,
      nodes.flatMap((node) => samplesOf(family, node)),
    );
    texts.push(await registry.metrics());
    // A family can have ten thousand series, and agents' messages must not wait for them all.
    await yieldToEventLoop();
  }
  return texts.join("\n");
}

function samplesOf(family: Family, node: NodeSummary): Sample[] {
  const value = family.value(node);
  return value === undefined ? [] : [[{ node: node.name, ...family.labels?.(node) }, value]];
}
