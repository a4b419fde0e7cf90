import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../support/cli.ts";

export const FIXTURES = join(ROOT, "test/fixtures/language");

/** `=== TITLE` starts a case, and `--- NAME` one of its sections. test/fixtures/language/README.md lists the names. */
export interface Fixture {
  file: string;
  title: string;
  sections: Map<string, string>;
}

export function loadFixtures(): Fixture[] {
  return readdirSync(FIXTURES)
    .filter((file) => file.endsWith(".txt"))
    .flatMap((file) =>
      split(readFileSync(join(FIXTURES, file), "utf8"), "===").map(([title, text]) => ({
        file,
        title,
        sections: new Map(
          split(text, "---").map(([name, body]) => [name, body.replace(/\n+$/, "\n").replace(/^\n$/, "")]),
        ),
      })),
    );
}

function split(text: string, mark: string): [string, string][] {
  const [, ...pieces] = text.split(new RegExp(`^${mark} (.*)\n`, "m"));
  return pieces.flatMap((piece, index) =>
    index % 2 === 0 ? [[piece, pieces[index + 1]] as [string, string]] : [],
  );
}

/** The policy's files are the sections whose names have an extension. */
export function filesIn({ sections }: Fixture, prefix: "" | "library/") {
  const files = [...sections].filter(
    ([name]) => /^\S+\.\w+$/.test(name) && name.startsWith("library/") === (prefix !== ""),
  );
  return Object.fromEntries(files.map(([name, text]) => [name.slice(prefix.length), text]));
}
