import { type Configuration, tagsOf } from "./configuration.ts";
import { isJsonObject, type JsonObject, ownValue } from "../json.ts";
import type { Peer, PeerQuery } from "./peers.ts";

/** A node as `nodes()` shows it, with only the facts that were asked for. */
export function peerOf(configuration: Configuration, facts: JsonObject, query: PeerQuery): Peer {
  const paths = query.facts.map((path) => path.split("."));
  return { name: configuration.name, tags: tagsOf(configuration), facts: pick(facts, paths) };
}

function pick(facts: JsonObject, paths: readonly (readonly string[])[]): JsonObject {
  const picked = [...new Set(paths.map(([key = ""]) => key))].flatMap((key) => {
    const value = ownValue(facts, key);
    const below = paths.filter(([first]) => first === key).map((path) => path.slice(1));
    if (value !== undefined && below.some((path) => path.length === 0)) return [[key, value] as const];
    return isJsonObject(value) ? [[key, pick(value, below)] as const] : [];
  });
  return Object.fromEntries(picked);
}
