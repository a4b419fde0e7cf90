import type { Plan, Step } from "../../../shared/protocol/plan.ts";
import { plainLine } from "../support/output.ts";

export type GraphFormat = "mermaid" | "dot";

interface Edge {
  readonly from: string;
  readonly to: string;
}

interface Graph {
  readonly stages: readonly (readonly { readonly id: string; readonly step: Step }[])[];
  /** Points where edges join, so that many steps waiting for many do not need an edge for each pair. */
  readonly junctions: readonly string[];
  readonly edges: readonly Edge[];
}

/** The stages as boxes and the order as arrows. A step that may not run has a dashed border. */
export function renderGraph(plan: Plan, format: GraphFormat): string {
  const graph = buildGraph(plan);
  return (format === "dot" ? dotLines(graph) : mermaidLines(graph)).join("\n");
}

function buildGraph(plan: Plan): Graph {
  const steps = plan.stages.flatMap((stage) => stage.steps);
  const ids = new Map(steps.map(({ name }, index) => [name, `s${index + 1}`]));
  const idOf = (name: string): string => ids.get(name) ?? "";
  const junctions: string[] = [];
  const edges: Edge[] = [];
  const gateIds: string[] = [];
  for (const gate of plan.gates) {
    const sources = [
      ...new Set([...gate.steps.map(idOf), ...gate.gates.map((index) => gateIds[index] ?? "")]),
    ];
    const id = (sources.length === 1 && sources[0]) || `g${junctions.length + 1}`;
    gateIds.push(id);
    if (sources.length === 1) continue;
    junctions.push(id);
    for (const from of sources) edges.push({ from, to: id });
  }
  for (const { name, waitsAt = [] } of steps) {
    for (const from of new Set(waitsAt.map((index) => gateIds[index] ?? "")))
      edges.push({ from, to: idOf(name) });
  }
  const stages = plan.stages.map((stage) => stage.steps.map((step) => ({ id: idOf(step.name), step })));
  return { stages, junctions, edges };
}

function mermaidLines({ stages, junctions, edges }: Graph): string[] {
  const label = (text: string): string =>
    plainLine(text).replace(/["#&<>`\\%]/g, (character) => `#${character.charCodeAt(0)};`);
  return [
    "flowchart TD",
    "  classDef conditional stroke-dasharray: 4 3",
    ...stages.flatMap((nodes, index) => [
      `  subgraph stage${index + 1} ["Stage ${index + 1}"]`,
      ...nodes.map(
        ({ id, step }) => `    ${id}["${label(step.name)}"]${step.when === "always" ? "" : ":::conditional"}`,
      ),
      "  end",
    ]),
    ...junctions.map((id) => `  ${id}((" "))`),
    ...edges.map(({ from, to }) => `  ${from} --> ${to}`),
  ];
}

function dotLines({ stages, junctions, edges }: Graph): string[] {
  const label = (text: string): string => plainLine(text).replace(/["\\]/g, "\\$&").replaceAll("&", "&amp;");
  return [
    "digraph plan {",
    "  node [shape=box];",
    ...stages.flatMap((nodes, index) => [
      `  subgraph cluster_${index + 1} {`,
      `    label="Stage ${index + 1}";`,
      ...nodes.map(
        ({ id, step }) =>
          `    ${id} [label="${label(step.name)}"${step.when === "always" ? "" : ", style=dashed"}];`,
      ),
      "  }",
    ]),
    ...junctions.map((id) => `  ${id} [shape=point];`),
    ...edges.map(({ from, to }) => `  ${from} -> ${to};`),
    "}",
  ];
}
