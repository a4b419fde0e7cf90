import { isAscii } from "node:buffer";
import { readFileSync, writeFileSync } from "node:fs";

/** Prepares the bundle of `plan` and `apply` for the launcher. */
export function finishLocalScript(path) {
  const script = readFileSync(path);
  if (!isAscii(script))
    throw new Error(
      `${path} must be ASCII. esbuild escapes strings, but not regular expressions: use \\u there.`,
    );
  // esbuild wraps each module in an object whose method is named after its path, so V8 would make a hidden class for
  // each at every start. With one name they share a class.
  writeFileSync(path, script.toString().replace(/\b(__esm|__commonJS)\(\{"[^"]+"\(/g, "$1({load("));
}
