import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./cli.ts";

export const page = (name: string) => readFileSync(join(ROOT, "docs", name), "utf8");

/** The bodies of a page's fenced blocks in one language. */
export const blocks = (text: string, language: string) =>
  [...text.matchAll(new RegExp(`^\`\`\`${language}\n([^]*?)^\`\`\``, "gm"))].map(([, body]) => body);
