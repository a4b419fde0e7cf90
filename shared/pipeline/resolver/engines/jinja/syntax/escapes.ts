const SIMPLE: Readonly<Record<string, string>> = {
  "\n": "",
  "\\": "\\",
  "'": "'",
  '"': '"',
  a: "\x07",
  b: "\b",
  f: "\f",
  n: "\n",
  r: "\r",
  t: "\t",
  v: "\v",
};

const ESCAPE = /\\(?:([0-7]{1,3})|(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4})|(.))/gs;

/** The text of a Python string literal. A backslash that starts no escape stays, as in `'\d'`. */
export function unescaped(literal: string): string {
  return literal.replace(ESCAPE, (whole, octal?: string, hexadecimal?: string, character = "") => {
    if (octal !== undefined) return String.fromCodePoint(Number.parseInt(octal, 8));
    if (hexadecimal !== undefined) return String.fromCodePoint(Number.parseInt(hexadecimal.slice(1), 16));
    return SIMPLE[character as string] ?? whole;
  });
}

/** A pattern that matches just this text. */
export function literalPattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}
