import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/cli.ts";
import { DEFECTS } from "./defects.ts";

// The broken builds are tried outside CI, where nobody would notice that a rename had undone one.
test("each deliberate defect edits one file of the source", () => {
  const sources = ["services", "shared"].flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" })
      .filter((name) => name.endsWith(".ts"))
      .map((name) => readFileSync(join(ROOT, folder, name), "utf8")),
  );
  for (const { name, edit } of DEFECTS)
    expect(sources.filter((text) => edit[0].test(text)).length, name).toBe(1);
});
