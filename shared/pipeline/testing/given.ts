import { isJsonObject, type JsonObject } from "../../protocol/json.ts";
import type { Configuration } from "../../protocol/nodes/configuration.ts";
import { NodeDocumentError, readNodeDocument } from "../../protocol/nodes/node-document.ts";
import type { Facts } from "../../protocol/snapshot.ts";
import { didYouMean, listed, quoted } from "../diagnostics/wording.ts";
import { withNestedKeys } from "../resolver/data/data-files.ts";
import type { DataEntry } from "../resolver/data/entry.ts";
import { merge } from "../resolver/data/merge.ts";
import { Budget } from "../resolver/values/budget.ts";
import { toJson } from "../resolver/values/json.ts";
import { entriesOf, fieldsOf, invalidTest, membersOf, textIn } from "./fields.ts";

/** The ready facts of each system, by its name. The first is the default. */
export type Systems = ReadonlyMap<string, (node: string) => Facts>;

export interface GivenNode {
  readonly configuration: Configuration;
  readonly facts: Facts;
}

/** What a test is run with, on one system. */
export interface Given extends GivenNode {
  /** Set if the test runs on several. */
  readonly system: string | undefined;
  /** The rest of the fleet, for `nodes()`. */
  readonly others: readonly GivenNode[];
  /** Layers above all of the policy's. */
  readonly data: readonly DataEntry[];
  /** Statements that take the place of the node's block. */
  readonly manifest: DataEntry | undefined;
}

const NODE_KEYS = ["node", "system", "facts", "environment", "run_list", "tags", "normal"] as const;
const KEYS = [...NODE_KEYS, "nodes", "data", "manifest"] as const;
const DEFAULT_NODE = "test";

type NodeFields = Partial<Record<(typeof NODE_KEYS)[number], DataEntry>>;

/** `stack` has the test's own `given`, and then its file's. They merge as layers do. */
export function readGiven(stack: readonly DataEntry[], systems: Systems): Given[] {
  const layers = stack.map((entry) => fieldsOf(entry, "given", KEYS));
  const whole = stack[0] && merge(stack, { budget: new Budget(), span: stack[0].span });
  const { nodes, manifest, ...fields } = whole ? fieldsOf(whole, "given", KEYS) : {};
  const others = nodes ? membersOf(nodes).map((entry) => readOther(entry, systems)) : [];
  // These stay apart until they meet the policy's layers, which their tags are meant for too.
  const data = layers.flatMap((layer) => (layer.data ? withNestedKeys(layer.data) : []));
  const named = fields.system ? membersOf(fields.system) : [undefined];
  if (fields.system && named.length === 0) throw invalidTest("system names no system.", fields.system);
  return named.map((system) => ({
    ...readNode({ ...fields, system }, systems),
    system: system && named.length > 1 ? textIn(system, "system") : undefined,
    others,
    data,
    manifest,
  }));
}

function readOther(entry: DataEntry, systems: Systems): GivenNode {
  const fields = fieldsOf(entry, "A member of nodes", NODE_KEYS);
  if (fields.node === undefined) throw invalidTest("A member of nodes needs its name, as node.", entry);
  return readNode(fields, systems);
}

function readNode(fields: NodeFields, systems: Systems): GivenNode {
  const configuration = readConfiguration(fields);
  const ready = readyFacts(fields.system, systems)(configuration.name);
  const given = fields.facts ? objectIn(fields.facts, "facts") : {};
  const classes = [ready.classes, given.classes].flat().filter((name) => typeof name === "string");
  return { configuration, facts: { ...overlay(ready, given), classes: [...new Set(classes)].toSorted() } };
}

function readConfiguration({
  node,
  environment,
  run_list: runList,
  tags,
  normal,
}: NodeFields): Configuration {
  const texts = (entry: DataEntry, what: string): string[] =>
    membersOf(entry).map((each) => textIn(each, what));
  const parts: [DataEntry | undefined, (entry: DataEntry, document: JsonObject) => JsonObject][] = [
    [node, (entry) => ({ name: textIn(entry, "node") })],
    [environment, (entry) => ({ chef_environment: textIn(entry, "environment") })],
    [runList, (entry) => ({ run_list: texts(entry, "A member of run_list") })],
    [normal, (entry) => ({ normal: objectIn(entry, "normal") })],
    [tags, (entry, document) => overlay(document, { normal: { tags: texts(entry, "A tag") } })],
  ];
  let { configuration } = readNodeDocument({ name: DEFAULT_NODE }, "whole");
  for (const [entry, read] of parts) {
    if (entry === undefined) continue;
    try {
      ({ configuration } = readNodeDocument({ ...configuration, ...read(entry, configuration) }, "whole"));
    } catch (error) {
      throw error instanceof NodeDocumentError
        ? invalidTest(`No node can have this: ${error.explanation}`, entry)
        : error;
    }
  }
  return configuration;
}

function readyFacts(entry: DataEntry | undefined, systems: Systems): (node: string) => Facts {
  const names = [...systems.keys()];
  const name = entry ? textIn(entry, "system") : (names[0] ?? "");
  const found = systems.get(name);
  if (found !== undefined || entry === undefined) return found ?? (() => ({}));
  const suggestion = didYouMean(name, names, String) ?? `Use ${listed(names, "or")}.`;
  throw invalidTest(`There are no ready facts for ${quoted(name)}.`, entry, suggestion);
}

function objectIn(entry: DataEntry, what: string): JsonObject {
  entriesOf(entry, what);
  return toJson(entry.value, { budget: new Budget(), span: entry.span }) as JsonObject;
}

/** Merges deeply. A null takes its key away, since a machine that lacks a fact has no such key. */
function overlay(below: JsonObject, above: JsonObject): JsonObject {
  const merged = new Map(Object.entries(below));
  for (const [key, value] of Object.entries(above)) {
    const under = merged.get(key);
    if (value === null) merged.delete(key);
    else merged.set(key, isJsonObject(value) && isJsonObject(under) ? overlay(under, value) : value);
  }
  return Object.fromEntries(merged);
}
