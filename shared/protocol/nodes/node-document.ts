import { type Configuration, DEFAULT_ENVIRONMENT, type Runtime } from "./configuration.ts";
import { UserError } from "../errors.ts";
import { isJsonObject, type Json, type JsonObject, ownValue } from "../json.ts";
import { LIMITS } from "../limits.ts";
import { isEnvironmentName, isNodeName } from "../names.ts";
import { describeBadEntry, runListEntry } from "./run-list.ts";

// A node as JSON, under the rules of a Chef server. The controller and the CLI check it with the same code.

/** One of a node's two records, or both merged. */
export type NodeView = "configuration" | "runtime" | "whole";

export interface NodeRecords {
  readonly configuration: Configuration;
  readonly runtime: Runtime;
}

/** The message is the one that Chef clients know; the advice is for people. */
export class NodeDocumentError extends UserError {
  constructor(
    message: string,
    readonly advice?: string,
  ) {
    super(message);
  }

  get explanation(): string {
    return this.advice === undefined ? this.message : `${this.message.replace(/\.$/, "")}: ${this.advice}`;
  }
}

export const RUNTIME_KEYS = ["default", "override", "automatic"] as const;
const CONFIGURATION_KEYS = ["chef_environment", "run_list", "normal", "policy_name", "policy_group"] as const;
const MARKERS = { json_class: "Chef::Node", chef_type: "node" } as const;

const RECORD_OF_KEY: ReadonlyMap<string, NodeView> = new Map([
  ...CONFIGURATION_KEYS.map((key) => [key, "configuration"] as const),
  ...RUNTIME_KEYS.map((key) => [key, "runtime"] as const),
]);

export function wholeNode({ configuration, runtime }: NodeRecords): JsonObject {
  return { ...configuration, ...runtime, ...MARKERS };
}

export function nodePath(name: string, view: NodeView): string {
  return `/nodes/${encodeURIComponent(name).replaceAll("%3A", ":")}${view === "whole" ? "" : `/${view}`}`;
}

/** Checks and splits a document. Missing fields get their defaults, and a missing name is `expectedName`. */
export function readNodeDocument(
  document: Json | undefined,
  view: NodeView,
  expectedName?: string,
): NodeRecords {
  if (!isJsonObject(document)) throw new NodeDocumentError("invalid JSON", "a node is an object, in { }.");
  const name = nameOf(document, expectedName);
  for (const key of Object.keys(document)) checkKey(document, key, view, name);
  return {
    configuration: {
      name,
      chef_environment: environmentOf(document),
      run_list: runListOf(document),
      normal: attributesOf(document, "normal"),
      ...policyField(document, "policy_name"),
      ...policyField(document, "policy_group"),
    },
    runtime: {
      name,
      default: attributesOf(document, "default"),
      override: attributesOf(document, "override"),
      automatic: attributesOf(document, "automatic"),
    },
  };
}

function nameOf({ name }: JsonObject, expected: string | undefined): string {
  if (name !== undefined && expected !== undefined && name !== expected) {
    throw new NodeDocumentError("Node name mismatch.", `'name' must be '${expected}'.`);
  }
  const given = name === undefined ? expected : name;
  if (given === undefined) throw new NodeDocumentError("Field 'name' missing");
  if (typeof given === "string" && isNodeName(given)) return given;
  throw invalid("name", "use up to 255 letters, digits, '_', '.', ':' and '-'.");
}

function checkKey(document: JsonObject, key: string, view: NodeView, name: string): void {
  const marker = ownValue(MARKERS, key);
  if (marker !== undefined && document[key] !== marker) throw invalid(key, `it must be "${marker}".`);
  if (marker !== undefined || key === "name") return;
  const record = RECORD_OF_KEY.get(key);
  if (record === undefined) {
    throw new NodeDocumentError(
      `Invalid key ${key} in request body`,
      "your own attributes go under 'normal'.",
    );
  }
  if (view !== "whole" && view !== record) {
    throw new NodeDocumentError(
      `Field '${key}' belongs to the node's ${record}, at ${nodePath(name, record)}`,
    );
  }
}

function environmentOf({ chef_environment: given = DEFAULT_ENVIRONMENT }: JsonObject): string {
  if (typeof given === "string" && isEnvironmentName(given)) return given;
  throw invalid("chef_environment", "use up to 255 letters, digits, '_', '.' and '-'.");
}

function policyField(document: JsonObject, key: "policy_name" | "policy_group"): Partial<Configuration> {
  const given = document[key];
  // knife writes null for a field that is not set.
  if (given === undefined || given === null) return {};
  if (typeof given === "string" && isNodeName(given)) return { [key]: given };
  throw invalid(key, "use 1 to 255 letters, digits, '_', '.', ':' and '-'.");
}

function runListOf({ run_list: given = [] }: JsonObject): string[] {
  const message = "Field 'run_list' is not a valid run list";
  if (!Array.isArray(given)) throw new NodeDocumentError(message, 'it is a list, such as ["role[web]"].');
  const entries = given.map((member: Json) => {
    const entry = runListEntry(member);
    if (entry === undefined) throw new NodeDocumentError(message, describeBadEntry(member));
    return entry;
  });
  return [...new Set(entries)];
}

function attributesOf(document: JsonObject, key: "normal" | (typeof RUNTIME_KEYS)[number]): JsonObject {
  const { [key]: given = {} } = document;
  if (!isJsonObject(given)) throw new NodeDocumentError(`Field '${key}' is not a hash`, "write it in { }.");
  checkValues(given, [key]);
  return given;
}

/** Refuses what could not be stored as it was written. */
function checkValues(value: Json, path: string[]): void {
  if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
    throw new NodeDocumentError(`Field '${path.join(".")}' is too large a number to keep exactly; quote it`);
  }
  if (typeof value !== "object" || value === null) return;
  if (path.length > LIMITS.jsonDepth) {
    throw new NodeDocumentError(`Field '${path[0]}' nests more than ${LIMITS.jsonDepth} deep`);
  }
  for (const [key, member] of Object.entries<Json>(value as JsonObject)) {
    path.push(key);
    checkValues(member, path);
    path.pop();
  }
}

function invalid(key: string, advice: string): NodeDocumentError {
  return new NodeDocumentError(`Field '${key}' invalid`, advice);
}
