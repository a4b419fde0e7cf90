import { useMemo } from "preact/hooks";
import type { FleetNode } from "../../../shared/protocol/api/dashboard.ts";
import { messageOf } from "../../../shared/protocol/errors.ts";
import { parseSelector } from "../../../shared/protocol/nodes/selector.ts";
import { url } from "../data/api.ts";
import { useLive } from "../data/live.ts";

export interface Search {
  readonly matches: (node: FleetNode) => boolean;
  readonly problem?: string;
}

/** A plain word is looked for in names, environments and tags. A selector goes to the controller, which has the facts. */
export function useSearch(text: string): Search {
  const isSelector = text.includes("=");
  const syntaxError = isSelector ? syntaxErrorIn(text) : undefined;
  const { value, error } = useLive<string[]>(
    isSelector && syntaxError === undefined ? url`/ui/data/matches?select=${text}` : undefined,
    15_000,
  );
  const matches = useMemo((): Search["matches"] => {
    if (!isSelector) return containing(text.trim().toLowerCase());
    const names = value && new Set(value);
    return ({ name }) => names?.has(name) ?? true;
  }, [text, value]);
  return { matches, problem: syntaxError ?? error?.message };
}

function containing(word: string): Search["matches"] {
  const contains = (text: string): boolean => text.toLowerCase().includes(word);
  return ({ name, environment, tags }) => contains(name) || contains(environment) || tags.some(contains);
}

function syntaxErrorIn(selector: string): string | undefined {
  try {
    parseSelector(selector);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}
