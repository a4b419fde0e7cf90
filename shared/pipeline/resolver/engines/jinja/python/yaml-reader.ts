import { isAlias, isMap, isNode, isScalar, isSeq, parseDocument, type YAMLMap } from "yaml";
import { JinjaError } from "../error.ts";
import { asDict, Dict, type PyValue } from "./values.ts";
import type { JinjaWork } from "./work.ts";
import { plainScalar } from "./yaml-scalars.ts";

const WORK_PER_CHARACTER = 100;

/** PyYAML's `safe_load()`. */
export function loadYaml(text: string, work: JinjaWork): PyValue {
  work.spend(text.length * WORK_PER_CHARACTER);
  const document = parseDocument(text, { schema: "failsafe", prettyErrors: false, uniqueKeys: false });
  const [problem] = document.errors;
  if (problem !== undefined) throw new JinjaError(`this is not YAML (${problem.message})`);
  const anchors = new Map<string, PyValue>();

  function read(node: unknown): PyValue {
    if (isAlias(node)) {
      if (!anchors.has(node.source)) throw new JinjaError(`this YAML has no anchor &${node.source}`);
      return anchors.get(node.source) ?? null;
    }
    const value = work.nested(() => contentOf(node));
    if (isNode(node) && node.anchor !== undefined) anchors.set(node.anchor, value);
    return value;
  }

  function contentOf(node: unknown): PyValue {
    if (isSeq(node)) return node.items.map(read);
    if (isMap(node)) return dictOf(node);
    if (!isScalar(node)) return null;
    const isPlain = node.type === "PLAIN" && node.tag !== "tag:yaml.org,2002:str";
    return isPlain ? plainScalar(node.source ?? "") : (node.source ?? "");
  }

  function dictOf({ items }: YAMLMap): Dict {
    const entries = items.map(({ key, value }) => [read(key), read(value)] as const);
    const merged = entries.flatMap(([key, value]) => (key === "<<" ? [value].flat().reverse() : []));
    return new Dict([
      ...merged.flatMap((dict) => asDict(dict).entries(work)),
      ...entries.filter(([key]) => key !== "<<"),
    ]);
  }

  return read(document.contents);
}
