import { isDeepStrictEqual } from "node:util";
import { type Document, isMap, isNode, isScalar, type Pair, parseDocument, type YAMLMap } from "yaml";
import { type ModuleSource, sourceText, yamlString } from "../../../shared/pipeline/settings/modules.ts";

// Each edit changes only the lines that it must. The YAML library would lay out all the others anew.

export function withModule(text: string, name: string, source: ModuleSource): string {
  const document = parseDocument(text);
  const line = `${name}: ${sourceText(source)}\n`;
  const ended = /(?:^|\n)$/.test(text) ? text : `${text}\n`;
  const pair = pairOf(document.contents, "modules");
  let edited = `${ended}modules:\n  ${line}`;
  if (pair !== undefined) {
    const last = isMap(pair.value) ? pair.value.items.at(-1) : undefined;
    const indent = last ? /^ */.exec(ended.slice(linesOf(ended, last).start))?.[0] : "  ";
    const { end } = linesOf(ended, last ?? pair);
    edited = ended.slice(0, end) + indent + line + ended.slice(end);
  }
  if (!isMap(pair?.value)) document.set("modules", document.createNode({}));
  document.setIn(["modules", name], document.createNode(source, { flow: true }));
  return verified(edited, document);
}

export function withoutModule(text: string, name: string): string {
  const document = parseDocument(text);
  const modules: unknown = document.get("modules");
  const pair = pairOf(modules, name);
  const { start, end } = pair ? linesOf(text, pair) : { start: 0, end: 0 };
  document.deleteIn(["modules", name]);
  if (isMap(modules) && !modules.flow && modules.items.length === 0) document.set("modules", null);
  return verified(text.slice(0, start) + text.slice(end), document);
}

export function withRef(text: string, name: string, ref: string): string {
  const document = parseDocument(text);
  const [start = 0, end = 0] = rangeOf(document.getIn(["modules", name, "ref"], true));
  document.setIn(["modules", name, "ref"], ref);
  return verified(text.slice(0, start) + yamlString(ref) + text.slice(end), document);
}

/** The edited text if it means what the document does. In an unusual layout it may not, and the library writes that. */
function verified(edited: string, wanted: Document): string {
  const document = parseDocument(edited);
  const isRight = document.errors.length === 0 && isDeepStrictEqual(document.toJS(), wanted.toJS());
  return isRight ? edited : wanted.toString({ lineWidth: 0 });
}

function pairOf(map: unknown, name: string): Pair | undefined {
  const items: YAMLMap["items"] = isMap(map) ? map.items : [];
  return items.find(({ key }) => isScalar(key) && key.value === name);
}

/** From the start of the key's line to just after the line on which its value ends. */
function linesOf(text: string, { key, value }: Pair): { start: number; end: number } {
  const [keyStart = 0, keyEnd = 0] = rangeOf(key);
  const [, valueEnd = keyEnd] = rangeOf(value);
  const lineEnd = text.indexOf("\n", valueEnd - 1);
  return { start: text.lastIndexOf("\n", keyStart) + 1, end: lineEnd < 0 ? text.length : lineEnd + 1 };
}

function rangeOf(node: unknown): readonly number[] {
  return (isNode(node) && node.range) || [];
}
