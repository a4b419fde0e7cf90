import { existsSync, readdirSync, readFileSync } from "node:fs";
import { ROOT } from "../support/cli.ts";

const FENCE = /^ *```(\S*)\n([^]*?)^ *```\n/gm;

export interface Block {
  language: string;
  body: string;
  /** The `text` block that follows at once, which shows what this one prints. */
  output?: string;
}

function read(path: string) {
  const text = readFileSync(ROOT + path, "utf8");
  const blocks: Block[] = [...text.matchAll(FENCE)].map(({ 0: whole, 1: language, 2: body, index }) => ({
    language,
    body,
    output: /^\n```text\n([^]*?)```\n/.exec(text.slice(index + whole.length))?.[1],
  }));
  const prose = text.replace(FENCE, "");
  const codeSpans = [...prose.matchAll(/`([^`]+)`/g)].map(([, code]) => code.replaceAll("\n", " "));
  return { path, prose, blocks, codeSpans };
}

export const PAGES = ["README.md", ...readdirSync(`${ROOT}docs`).map((name) => `docs/${name}`)]
  .filter((path) => path.endsWith(".md") && existsSync(ROOT + path))
  .map(read);

export const pageAt = (path: string) => PAGES.find((page) => page.path === path)!;

export const blocksOf = (path: string, language: string) =>
  pageAt(path).blocks.filter((block) => block.language === language);

/** The pages whose `sh` blocks shell.test.ts runs: on a fleet, in this order, or from a bare host. */
export const ON_A_FLEET = [
  "concepts",
  "facts",
  "preview",
  "runs",
  "api",
  "rollouts",
  "schedules",
  "nodes",
  "chef",
  "dashboard",
  "metrics",
  "operations",
].map((name) => `docs/${name}.md`);
export const ON_A_BARE_HOST = "docs/security.md";

/** The pages whose examples something else runs: in which languages, and what runs them. */
export const RUN_ELSEWHERE: Record<string, { languages: string[]; by: string }> = {
  "README.md": { languages: ["sh"], by: "test/install" },
  "docs/install.md": { languages: ["sh"], by: "test/install" },
  "docs/tutorial.md": { languages: ["sh", "ms"], by: "test/install" },
  "docs/performance.md": { languages: ["sh"], by: "test/bench" },
  "docs/exec.md": { languages: ["ms", "console"], by: "test/host/manual.test.ts" },
  "docs/language.md": { languages: ["ms"], by: "test/language/manual.test.ts" },
  "docs/pipeline.md": { languages: ["ms", "console"], by: "test/language/manual.test.ts" },
};

export const isRunElsewhere = (path: string, language: string) =>
  RUN_ELSEWHERE[path]?.languages.includes(language) ?? false;
