import { quoted } from "../diagnostics/wording.ts";
import type { DataEntry } from "../resolver/data/entry.ts";
import { type Layer, ownerOf, parseLayer } from "../resolver/data/layer.ts";
import { invalidSetting } from "./entries.ts";

const MAX_LAYERS = 100;

/** Reads the setting `data`. */
export function readLayers(entry: DataEntry): Layer[] {
  const { items = entry.rule === "blank" ? [] : undefined } = entry;
  if (items === undefined || items.length > MAX_LAYERS) throw notPaths(entry);
  const layers = items.map((item) => {
    if (typeof item.value !== "string") throw notPaths(item);
    return parseLayer(item.value, item.span);
  });
  for (const layer of layers) {
    const owner = ownerOf(layer.glob, layer, layers);
    if (owner === undefined) continue;
    const message = `With false facts, a node could read any file of ${quoted(owner.text)} through this layer.`;
    throw invalidSetting(message, layer, "Give each of the two a directory of its own.");
  }
  return layers;
}

function notPaths(entry: DataEntry): Error {
  const suggestion = "Write each on a line of its own, as in '- data/common.yaml'.";
  return invalidSetting(`data is a list of up to ${MAX_LAYERS} paths.`, entry, suggestion);
}
