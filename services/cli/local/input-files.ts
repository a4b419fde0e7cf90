import { readFileSync } from "node:fs";
import { explained } from "../../../shared/host/files/errors.ts";
import type { Configuration } from "../../../shared/protocol/nodes/configuration.ts";
import type { Secrets } from "../../../shared/protocol/content.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import { isJsonObject, type Json, type JsonObject } from "../../../shared/protocol/json.ts";
import { NodeDocumentError, readNodeDocument } from "../../../shared/protocol/nodes/node-document.ts";
import type { Facts } from "../../../shared/protocol/snapshot.ts";
import { parseDataFile } from "./data-file.ts";

export function readFactsFile(path: string, defined: readonly string[]): Facts {
  const facts = readMap(path, "facts");
  const { classes = [] } = facts;
  if (!isStringList(classes)) throw new UserError(`In ${path}, 'classes' must be a list of strings.`);
  return { ...facts, classes: [...new Set([...classes, ...defined])].sort() };
}

/** `name` is the node's unless the file gives one. */
export function readConfigurationFile(path: string, name: string): Configuration {
  try {
    return readNodeDocument({ name, ...readMap(path, "configuration") }, "whole").configuration;
  } catch (error) {
    throw error instanceof NodeDocumentError ? new UserError(`${path}: ${error.explanation}`) : error;
  }
}

export function readSecretsFile(path: string): Secrets {
  const secrets = readMap(path, "secrets");
  const invalid = Object.keys(secrets).find((name) => !isString(secrets[name]));
  if (invalid !== undefined)
    throw new UserError(`In ${path}, the secret '${invalid}' must be a string; put it in quotes.`);
  return secrets as Secrets;
}

function readMap(path: string, what: "facts" | "configuration" | "secrets"): JsonObject {
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    throw explained(error, `read the ${what} file ${path}`);
  }
  const value = parseDataFile(path, bytes, what === "secrets");
  if (!isJsonObject(value)) throw new UserError(`The ${what} file ${path} must hold a map, in JSON or YAML.`);
  return value;
}

function isString(value: Json | undefined): boolean {
  return typeof value === "string";
}

function isStringList(value: Json): value is readonly string[] {
  return Array.isArray(value) && value.every(isString);
}
