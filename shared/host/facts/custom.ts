import { readdirSync, readFileSync, statSync } from "node:fs";
import { basename, resolve } from "node:path";
import { SECOND } from "../../protocol/duration.ts";
import { messageOf, UserError } from "../../protocol/errors.ts";
import type { Json } from "../../protocol/json.ts";
import type { Detection } from "./detector.ts";
import { outputOf } from "./executable.ts";
import { type ParsedFacts, parseFacts } from "./parse.ts";

const MAX_BYTES = 1024 * 1024;
const MAX_TOTAL_BYTES = 2 * MAX_BYTES;
const TIMEOUT_MS = 10 * SECOND;
/** Hidden files, and what editors and package managers leave beside the real one. */
const LEFTOVER = /^\.|(?:~|\.(?:bak|orig|swp|dpkg-\w+|rpm(?:new|save)))$/;

export interface CustomFactOptions {
  readonly directory: string;
  /** The names of the built-in facts. */
  readonly reserved: ReadonlySet<string>;
  readonly timeoutMs?: number;
  readonly onWarning: (message: string) => void;
}

/** Merges the directory's files in the order of their names. A bad one is skipped with a warning. */
export async function readCustomFacts(options: CustomFactOptions): Promise<Detection> {
  const paths = listFiles(options);
  const loaded = await Promise.allSettled(paths.map((path) => load(path, options.timeoutMs ?? TIMEOUT_MS)));
  const facts = new Map<string, Json>();
  const classes: string[] = [];
  let room = MAX_TOTAL_BYTES;
  for (const [index, result] of loaded.entries()) {
    const warn = (problem: string): void => options.onWarning(`Custom facts in ${paths[index]}: ${problem}`);
    if (result.status === "rejected") {
      warn(messageOf(result.reason));
      continue;
    }
    result.value.warnings.forEach(warn);
    const size = JSON.stringify(result.value.facts).length;
    if (size > room) {
      warn("they are left out, as all custom facts together may take 2 MiB.");
      continue;
    }
    room -= size;
    for (const [key, value] of Object.entries(result.value.facts)) {
      if (key === "classes" && isStringList(value)) classes.push(...value);
      else if (key === "classes") warn("'classes' must be a list of strings.");
      else if (options.reserved.has(key)) warn(`'${key}' is ignored, as it is a built-in fact.`);
      else facts.set(key, value);
    }
  }
  return { facts: Object.fromEntries(facts), classes };
}

function listFiles({ directory, onWarning }: CustomFactOptions): string[] {
  try {
    const names = readdirSync(directory).filter((name) => !LEFTOVER.test(name));
    return names.toSorted().map((name) => resolve(directory, name));
  } catch (error) {
    onWarning(`Custom facts cannot be read: ${messageOf(error)}`);
    return [];
  }
}

async function load(path: string, timeoutMs: number): Promise<ParsedFacts> {
  const stats = statSync(path);
  if (!stats.isFile()) return { facts: {}, warnings: [] };
  if (stats.mode & 0o002) throw new UserError("it is ignored, as anyone may write to it.");
  if (/\.(?:json|ya?ml)$/i.test(path)) {
    if (stats.size > MAX_BYTES) throw new UserError("it is larger than 1 MiB.");
    return parseFacts(basename(path), readFileSync(path));
  }
  if (stats.mode & 0o111)
    return parseFacts("its output", await outputOf(path, { timeoutMs, maxBytes: MAX_BYTES }));
  throw new UserError("it is ignored, as it is not executable and not named .json, .yaml or .yml.");
}

function isStringList(value: Json): value is readonly string[] {
  return Array.isArray(value) && value.every((member) => typeof member === "string");
}
