import { bounded, parseInteger } from "./numbers.ts";
import type { PyValue } from "./values.ts";

const NULL = /^(?:~|null|Null|NULL|)$/;
const TRUE = /^(?:yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^(?:no|No|NO|false|False|FALSE|off|Off|OFF)$/;
const INTEGER = /^[-+]?(?:0b[01_]+|0[0-7_]*|0x[\da-fA-F_]+|[1-9][\d_]*(?::[0-5]?\d)*)$/;
const FLOAT =
  /^(?:(?:[-+]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)(?:[eE][-+]\d+)?|[-+]?\d[\d_]*(?::[0-5]?\d)+\.[\d_]*)$/;
const NOT_FINITE = /^(?:[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/;
const TIMESTAMP =
  /^\d{4}-(?:\d\d-\d\d|\d\d?-\d\d?(?:[Tt]|[ \t]+)\d\d?:\d\d:\d\d(?:\.\d*)?(?:[ \t]*(?:Z|[-+]\d\d?(?::\d\d)?))?)$/;

/** Whether PyYAML, which has the types of YAML 1.1, reads this as a string when it has no quotes. */
export function staysText(text: string): boolean {
  return ![NULL, TRUE, FALSE, INTEGER, FLOAT, NOT_FINITE, TIMESTAMP, /^(?:=|<<)$/].some((type) =>
    type.test(text),
  );
}

/** What PyYAML reads for a scalar with no quotes, except that a date stays text. */
export function plainScalar(text: string): PyValue {
  if (NULL.test(text)) return null;
  if (TRUE.test(text) || FALSE.test(text)) return TRUE.test(text);
  const sign = text.startsWith("-") ? -1 : 1;
  const sexagesimals = text.replace(/^[-+]|_/g, "").split(":");
  if (INTEGER.test(text)) {
    const parts = sexagesimals.map((part) => parseInteger(part, /^[-+]?0[\d_]/.test(text) ? 8 : 0) ?? 0n);
    return BigInt(sign) * parts.reduce((sum, part) => bounded(sum * 60n + part));
  }
  if (FLOAT.test(text)) return sign * sexagesimals.reduce((sum, part) => sum * 60 + Number(part), 0);
  if (NOT_FINITE.test(text)) return /inf/i.test(text) ? sign * Infinity : NaN;
  return text;
}
