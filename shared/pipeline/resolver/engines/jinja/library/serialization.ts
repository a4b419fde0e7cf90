import { dumpJson, loadJson, type PyJsonStyle, unicodeEscape } from "../python/json.ts";
import { type PyFunctions, takes } from "../python/signature.ts";
import { repeated, replaced } from "../python/text.ts";
import { asCount, asString, isTrue, itemsOf, type PyFunction, type PyValue } from "../python/values.ts";
import type { JinjaWork } from "../python/work.ts";
import { loadYaml } from "../python/yaml-reader.ts";
import { dumpYaml } from "../python/yaml-writer.ts";
import { writtenWithSecrets } from "./secrets.ts";

export const SERIALIZATION_FILTERS: PyFunctions = {
  to_json: jsonFilter(null, false),
  to_nice_json: jsonFilter(4n, true),
  tojson: takes("value indent?", (work, value, indent = null) =>
    replaced(dumpJson(value, jsonStyle(work, indent, true), work), /[<>&']/g, unicodeEscape, work),
  ),
  from_json: takes("text", (work, text) => loadJson(asString(text, work), work)),
  to_yaml: yamlFilter(2n, null),
  to_nice_yaml: yamlFilter(4n, false),
  from_yaml: takes("text", (work, text) => (typeof text === "string" ? loadYaml(text, work) : text)),
};

function jsonFilter(defaultIndent: PyValue, sortsByDefault: boolean): PyFunction {
  return takes(
    "value indent? sort_keys? separators? ensure_ascii?",
    (work, value, indent = defaultIndent, sortsKeys = sortsByDefault, separators = null, isAscii = true) => {
      const style = jsonStyle(work, indent, isTrue(sortsKeys));
      const [itemSeparator = style.itemSeparator, keySeparator = style.keySeparator] = itemsOf(
        separators ?? [],
        work,
      ).map((each) => asString(each, work));
      const chosen = { ...style, itemSeparator, keySeparator, isAscii: isTrue(isAscii) };
      return writtenWithSecrets(value, "json", (data) => dumpJson(data, chosen, work), work);
    },
  );
}

function jsonStyle(work: JinjaWork, indent: PyValue, sortsKeys: boolean): PyJsonStyle {
  return {
    indent:
      indent === null
        ? undefined
        : typeof indent === "string"
          ? indent
          : repeated(" ", asCount(indent), work),
    itemSeparator: indent === null ? ", " : ",",
    keySeparator: ": ",
    sortsKeys,
    isAscii: true,
  };
}

function yamlFilter(defaultIndent: PyValue, flowsByDefault: PyValue): PyFunction {
  return takes(
    "value indent? width? default_flow_style? sort_keys? explicit_start? explicit_end?",
    (
      work,
      value,
      indent = defaultIndent,
      width = null,
      isFlow = flowsByDefault,
      sortsKeys = true,
      start = false,
      end = false,
    ) => {
      const style = {
        indent: asCount(indent ?? 0n),
        width: asCount(width ?? 0n),
        isFlow: isFlow === null ? null : isTrue(isFlow),
        sortsKeys: isTrue(sortsKeys),
        marksStart: isTrue(start),
        marksEnd: isTrue(end),
      };
      return writtenWithSecrets(value, "yaml", (data) => dumpYaml(data, style, work), work);
    },
  );
}
