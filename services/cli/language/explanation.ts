import type { Provenance } from "../../../shared/pipeline/explain/provenance.ts";
import type { Explanation, Neighbour, ChainEntry } from "../../../shared/pipeline/explain/why.ts";
import { type Paint, plainLine } from "../support/output.ts";

/** A line of text, and a detail that is shown dimmed after it. */
type Row = readonly [text: string, detail: string];

export function renderExplanation(explanation: Explanation, paint: Paint): string {
  const { declaration, chain, alsoDeclaredAt, values, waitsFor, comesBefore } = explanation;
  const sections: Record<string, readonly Row[]> = {
    "Comes from": [
      ...chain.map(chainRow),
      ...alsoDeclaredAt.map((place): Row => ["and is declared again", `at ${place}`]),
    ],
    Values: values.flatMap((value) => valueRows(value, 0)),
    "Waits for": waitsFor.map(neighbourRow),
    "Comes before": comesBefore.map(neighbourRow),
  };
  const shown = Object.entries(sections)
    .filter(([, rows]) => rows.length > 0)
    .map(([heading, rows]) => {
      const lines = rows.map(([text, detail]) =>
        `  ${plainLine(text)}  ${paint("dim", plainLine(detail))}`.trimEnd(),
      );
      return [paint("bold", heading), ...lines].join("\n");
    });
  return [paint("cyan", plainLine(declaration)), ...shown].join("\n\n");
}

function chainRow({ declaration, how, place }: ChainEntry, depth: number): Row {
  return [
    "  ".repeat(depth) + declaration,
    how === "run list" ? `(in the run list; defined at ${place})` : `(${how} at ${place})`,
  ];
}

function valueRows(provenance: Provenance, depth: number): Row[] {
  const { name, value, expression, from } = provenance;
  const indent = "  ".repeat(depth);
  const rows: Row[] = [
    [`${indent}${name} ${depth === 0 ? "=>" : "="} ${value}`, `(${originOf(provenance, depth)})`],
  ];
  if (expression !== undefined && expression !== from[0]?.name)
    rows.push([`${indent}  from ${expression}`, ""]);
  return [...rows, ...from.flatMap((part) => valueRows(part, depth + 1))];
}

function originOf({ source, of, place }: Provenance, depth: number): string {
  switch (source) {
    case "argument":
      return depth === 0 ? `passed at ${place}` : `passed to ${of} at ${place}`;
    case "title":
      return depth === 0 ? `given at ${place}` : `the name of ${of} at ${place}`;
    case "default":
      return place?.startsWith("<library>") ? "the default" : `the default, at ${place}`;
    case "normal":
      return `the node's ${of}`;
    case "data":
      if (of === undefined) return `at ${place}`;
      return place === undefined ? `the data's ${of}, from several layers` : `the data's ${of}, at ${place}`;
    case "assignment":
      return `assigned at ${place}`;
    case "loop":
      return `an iteration of the loop at ${place}`;
    case "constant":
      return `a constant, at ${place}`;
    case "return":
      return `returned at ${place}`;
    case "facts":
      return "a fact of the node";
    case "node":
      return "the node's configuration";
  }
}

function neighbourRow({ declaration, relation, place }: Neighbour): Row {
  return [declaration, place === undefined ? "(implied by a standard type)" : `(${relation} at ${place})`];
}
