import { existsSync } from "node:fs";
import { removeCandidates } from "../../../host/files/candidate.ts";
import { readFile } from "../../../host/files/read-file.ts";
import { type Hash, sha256 } from "../../../protocol/hash.ts";
import type { Json } from "../../../protocol/json.ts";
import type { ThingState } from "../../../protocol/ledger.ts";
import type { ContentChange } from "../../descriptors/builtin.ts";
import type { Keeper, KeptThing, Restoration } from "../../descriptors/thing.ts";
import { NO_CONTENT } from "../file/keeper.ts";
import { pathThing } from "../file/thing.ts";
import { writeEdited } from "./edit.ts";
import { lineRule, type LineRule } from "./lines.ts";
import { type PlacedLines, placedLines, withPlacedLines } from "./placement.ts";
import { parseLineName } from "./thing.ts";

type LineMemo = {
  /** Each text that Mosa has written for it, which need not match its pattern. As hashes, since they may hold secrets. */
  readonly texts: readonly Hash[];
  readonly earlier: PlacedLines;
};

export const lineKeeper: Keeper = {
  async remember({ name, memo }, { stdin }): Promise<Json> {
    const known = memo as LineMemo | undefined;
    const text =
      stdin &&
      Buffer.from(stdin)
        .toString()
        .replace(/\r?\n?$/, "");
    const texts = [...new Set([...(known?.texts ?? []), ...(text === undefined ? [] : [sha256(text)])])];
    const earlier =
      known?.earlier ?? placedLines(readFile(parseLineName(name).path), await ruleFor(name, texts));
    return { texts, earlier };
  },

  async read(thing): Promise<ThingState> {
    const { lines } = placedLines(readFile(parseLineName(thing.name).path), await ruleOf(thing));
    if (lines.length === 0) return { present: false };
    return { present: true, lines: sha256(lines.map(({ raw }) => raw.replace(/\r?\n$/, "")).join("\n")) };
  },

  cleanUp: (name) => removeCandidates(parseLineName(name).path, { follow: true }),

  /** A file that is made for a line is empty once the line is taken out. */
  async byproducts(name) {
    const { path } = parseLineName(name);
    return existsSync(path) ? [] : [{ thing: pathThing(path), state: { type: "file", content: NO_CONTENT } }];
  },

  async obstacle({ name }) {
    return existsSync(parseLineName(name).path) ? undefined : { unsaved: "its file is gone" };
  },

  async restore(restorations, { workspace }) {
    for (const restoration of restorations) await writeEdited(await restoredFile(restoration), workspace);
  },

  diff: restoredFile,
};

async function restoredFile(restoration: Restoration): Promise<ContentChange> {
  const { path } = parseLineName(restoration.name);
  const before = readFile(path);
  const { earlier } = restoration.memo as LineMemo;
  return { path, before, after: withPlacedLines(before, await ruleOf(restoration), earlier) };
}

function ruleOf({ name, memo }: KeptThing): Promise<LineRule> {
  return ruleFor(name, (memo as LineMemo).texts);
}

async function ruleFor(name: string, texts: readonly Hash[]): Promise<LineRule> {
  const { match, above } = parseLineName(name);
  const { matches, endsPart } = await lineRule({ text: undefined, match, above });
  const isMosas = (line: string): boolean => texts.includes(sha256(line));
  return {
    text: undefined,
    matches: (line) => matches(line) || isMosas(line),
    endsPart: (line) => endsPart(line) && !isMosas(line),
  };
}
