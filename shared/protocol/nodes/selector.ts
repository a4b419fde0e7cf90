import { type Configuration, tagsOf } from "./configuration.ts";
import { UserError } from "../errors.ts";
import { matchesGlob } from "../glob.ts";
import { type Json, valueAt } from "../json.ts";
import type { Facts } from "../snapshot.ts";

export interface Term {
  /** `name`, `env`, `tag`, `run_list`, `normal.PATH` or `facts.PATH`. */
  readonly key: string;
  readonly negated: boolean;
  readonly pattern: string;
}

/** Terms that must all hold. With none, it selects every node. */
export type Selector = readonly Term[];

export class SelectorError extends UserError {}

const KEYS = "name, env, tag, run_list, normal.PATH or facts.PATH";

export function isNodeKey(key: string): boolean {
  return /^(?:name|env|tag|run_list|(?:normal|facts)\.[^\s=!]+)$/.test(key);
}

export function parseSelector(text: string): Selector {
  return text.trim() === "" ? [] : text.split(",").map(parseTerm);
}

function parseTerm(term: string): Term {
  const equals = term.indexOf("=");
  if (equals < 0) {
    throw new SelectorError(
      `The selector term '${term.trim()}' is not KEY=VALUE or KEY!=VALUE, as in name=web-*.`,
    );
  }
  const negated = term[equals - 1] === "!";
  const key = term.slice(0, negated ? equals - 1 : equals).trim();
  const pattern = term.slice(equals + 1).trim();
  if (!isNodeKey(key)) throw new SelectorError(`'${key}' is no selector key; use ${KEYS}.`);
  if (pattern === "") throw new SelectorError(`The selector term '${term.trim()}' has no value.`);
  if (pattern.startsWith("="))
    throw new SelectorError(`Write the selector term '${term.trim()}' with one '='.`);
  return { key, negated, pattern };
}

export function readsFacts(selector: Selector): boolean {
  return selector.some(({ key }) => key.startsWith("facts."));
}

/** The terms that a configuration alone can answer. */
export function withoutFacts(selector: Selector): Selector {
  return selector.filter((term) => !readsFacts([term]));
}

export function matchesSelector(selector: Selector, configuration: Configuration, facts?: Facts): boolean {
  return selector.every(
    ({ key, negated, pattern }) =>
      valuesOf(key, configuration, facts).some((value) => matchesGlob(pattern, value)) !== negated,
  );
}

/** What a node has under a selector key: nothing, one value, or a list's members. */
export function valuesOf(key: string, configuration: Configuration, facts?: Facts): readonly string[] {
  if (key === "name") return [configuration.name];
  if (key === "env") return [configuration.chef_environment];
  if (key === "tag") return tagsOf(configuration);
  if (key === "run_list") return configuration.run_list;
  return scalarsOf(valueAt({ normal: configuration.normal, facts: facts ?? {} }, key));
}

function scalarsOf(value: Json | undefined): string[] {
  if (Array.isArray(value)) return value.flatMap(scalarsOf);
  return value === undefined || typeof value === "object" ? [] : [String(value)];
}
