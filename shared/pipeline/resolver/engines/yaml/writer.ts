import { type ScalarTag, stringify } from "yaml";
import type { Json } from "../../../../protocol/json.ts";

/** Characters that YAML 1.1 forbids or takes for line ends, and that JSON leaves unescaped. */
const UNPRINTABLE = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g;

/** The strings that the library would write in a form that PyYAML or Ruby refuses or misreads. */
const MISREAD = [
  new RegExp(UNPRINTABLE.source),
  // Keys with a meaning of their own, and Ruby's symbols
  /^(?:=|<<|:.+)$/,
  // Ruby ignores the case of these, and allows commas in numbers
  /^(?:null|true|false|yes|no|on|off|[-+]?\.inf|\.nan)$/i,
  /^[-+]?(?:\d[\d_,]*|0x[\da-fA-F_,]+|0b[01_,]+|(?:\d[\d_,]*)?\.\d*[eE][-+]\d+|\d[\d_,]*\.\d*)$/,
  /^-?\d{4}-\d\d?-\d\d?(?:[Tt]| +)\d\d?:\d\d:\d\d/,
  // A tab on a single line, or where a block's indentation is measured
  /^[^\n\t]*\t[^\n]*$|^[ \n]*\t/,
  // A block of nothing but blank lines has no indentation to measure
  /^[ \n]*$/,
  // Folding a quoted string, the library turns a line of one space into a backslash
  /\n \n/,
];

/** YAML 1.1 knows an exponent only after a decimal point. */
const EXPONENTS: ScalarTag = {
  tag: "tag:yaml.org,2002:float",
  default: true,
  test: /^$/,
  identify: (value) => typeof value === "number" && /^-?\de/.test(String(value)),
  resolve: Number,
  stringify: ({ value }) => String(value).replace("e", ".0e"),
};

/**
 * Quotes what a reader of YAML 1.1 would take for something else, such as `no`. With `portable`, it also allows for
 * the ways in which PyYAML and Ruby depart from that standard.
 */
export function writeYaml(data: Json, portable: boolean): string {
  // They want a block indented, which the library does not do at the top.
  if (portable && typeof data === "string" && /\n|^(?:%|---|\.\.\.)/.test(data)) return `${escaped(data)}\n`;
  return stringify(data, {
    compat: "yaml-1.1",
    lineWidth: 0,
    aliasDuplicateObjects: false,
    customTags: (tags) => (portable ? [MISREAD_STRINGS, EXPONENTS, ...tags] : tags),
  });
}

const MISREAD_STRINGS: ScalarTag = {
  tag: "tag:yaml.org,2002:str",
  default: true,
  identify: (value) => typeof value === "string" && MISREAD.some((pattern) => pattern.test(value)),
  resolve: String,
  // Ruby merges at the key << even if it is quoted.
  stringify: ({ value }, { implicitKey }) =>
    value === "<<" && implicitKey ? '!!str "<<"' : escaped(String(value)),
};

function escaped(text: string): string {
  const hex = (character: string): string => character.charCodeAt(0).toString(16).padStart(4, "0");
  return JSON.stringify(text).replace(UNPRINTABLE, (character) => `\\u${hex(character)}`);
}
