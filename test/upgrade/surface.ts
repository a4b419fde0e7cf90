import { runProgram } from "../support/cli.ts";
import { outputOf } from "../support/throwaway-host.ts";
import type { Build } from "./releases.ts";

// Each function lists the public names of one interface as lines, so that two builds compare as two sets.

/** Each command, with its flags and their variables, as `--help` shows them. */
export async function commandsOf(build: Build, words: string[] = []): Promise<string[]> {
  const command = ["mosa", ...words].join(" ");
  const help = outputOf(await runProgram(process.execPath, [build.mosa, ...words, "--help"]), command);
  const sections = help.split("\n\n").filter((section) => !/^(Arguments|Examples?):/.test(section));
  const terms = sections.flatMap((section) => section.match(/(?<=^ {2})\S+( \S+)*/gm) ?? []);
  const flags = terms
    .filter((term) => term.startsWith("-"))
    .flatMap((term) => term.match(/(?<![\w|-])-[\w-]+/g) ?? []);
  const variables = help.match(/(?<=env:\s+)MOSA_\w+/g) ?? [];
  const lines = [...flags, ...variables].map((name) => `${command} ${name}`);
  if (!/^Usage: .*\[command\]/.test(help)) return lines;
  for (const word of terms.flatMap((term) => term.match(/^(?!help\b)[a-z][\w-]*/) ?? [])) {
    lines.push(...(await commandsOf(build, [...words, word])));
  }
  return lines;
}

/** Labels whose values come from a fixed list. */
const FIXED_LABELS = new Set(["state", "kind", "outcome", "queue", "phase", "stage", "service", "le"]);

/** Each metric's type, and each series with its labels. */
export function metricsOf(exposition: string) {
  const types = exposition.match(/^# TYPE .*/gm) ?? [];
  const series = (exposition.match(/^\w.*/gm) ?? []).map((line) => {
    const labels = [...line.matchAll(/(\w+)="([^"]*)"/g)].map(([pair, name]) =>
      FIXED_LABELS.has(name) ? pair : name,
    );
    return `${line.match(/^\w+/)![0]}{${labels.toSorted().join()}}`;
  });
  return [...types, ...series];
}

/** What an OpenAPI document offers (routes, parameters, fields and values), and what it demands of a request. */
export function routesOf(document) {
  const offered: string[] = [];
  const demanded: string[] = [];
  const walk = (schema, at: string, isRequest: boolean) => {
    if (typeof schema !== "object") return;
    if (schema.$ref) return walk(document.components.schemas[schema.$ref.split("/").at(-1)], at, isRequest);
    offered.push(at, ...[schema.type ?? [], schema.enum ?? []].flat().map((value) => `${at}: ${value}`));
    if (isRequest) demanded.push(...(schema.required ?? []).map((name) => `${at}.${name}`));
    for (const [name, field] of Object.entries(schema.properties ?? {}))
      walk(field, `${at}.${name}`, isRequest);
    for (const variant of schema.anyOf ?? []) walk(variant, at, isRequest);
    walk(schema.items, `${at}[]`, isRequest);
  };
  for (const [path, methods] of Object.entries(document.paths)) {
    for (const [method, { parameters = [], requestBody, responses }] of Object.entries(methods)) {
      const route = `${method.toUpperCase()} ${path}`;
      offered.push(route);
      for (const { name, required, schema } of parameters) {
        walk(schema, `${route} parameter ${name}`, true);
        if (required) demanded.push(`${route} parameter ${name}`);
      }
      walk(requestBody?.content["application/json"]?.schema, `${route} body`, true);
      for (const [status, { content }] of Object.entries(responses)) {
        walk(content?.["application/json"]?.schema, `${route} ${status}`, false);
      }
    }
  }
  return { offered, demanded };
}

export function missingFrom(present: string[], wanted: string[]) {
  const lines = new Set(present);
  return [...new Set(wanted)].filter((line) => !lines.has(line));
}
