import { chmodSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { blocksOf } from "../manual/pages.ts";
import { MOSA, ROOT, runProgram } from "../support/cli.ts";
import { scratch } from "../support/files.ts";
import { describeWith, findProgram } from "../support/programs.ts";

const nvim = findProgram("nvim");

const SITE = `class web($port = 80) {
  file { '/etc/motd': content => "😀 é $prot \${lookup('motd.text')}" }
}
`;

const EDITED = `class web($port = 80) {
  user { 'ann':
    shell => '/bin/sh',
  }
  file { '/etc/motd':
    content => "😀 é $port \${lookup('motd.text')}",
  }
}
`;

describeWith("nvim", nvim, "Neovim", () => {
  test.each([
    ["as Linux saves it", (text: string) => text],
    ["with a byte order mark and CRLF", (text: string) => `\ufeff${text.replaceAll("\n", "\r\n")}`],
  ])("edits a policy %s", async (_, saved) => {
    const policy = scratch({
      "mosa.yaml": saved("data: [data/common.yaml]\n"),
      "data/common.yaml": saved("motd:\n  text: hello\n"),
      "site.ms": saved(SITE),
    });
    const home = scratch({
      "bin/mosa": `#!/bin/sh\nexec '${process.execPath}' '${MOSA}' "$@"\n`,
      "manual.lua": blocksOf("docs/editors.md", "lua")[0].body,
    });
    chmodSync(join(home, "bin/mosa"), 0o755);
    const env = {
      HOME: home,
      PATH: join(home, "bin") + delimiter + process.env.PATH,
      MANUAL_CONFIG: join(home, "manual.lua"),
      SCRIPT: `${ROOT}test/review/neovim.lua`,
    };
    const args = ["--clean", "--headless", "-n", "-c", "lua dofile(vim.env.SCRIPT)"];
    const { stdout } = await runProgram(nvim!, args, { cwd: policy, env });

    expect(JSON.parse(stdout)).toEqual({
      opened: ["undefined-variable $prot"],
      mended: [],
      half_written: ["syntax {"],
      completed: "shell => '/bin/sh' }",
      evaluated: ["duplicate-declaration user { 'ann'"],
      hover: expect.stringContaining("Its login shell"),
      definition: "data/common.yaml:2:3",
    });
    expect(readFileSync(join(policy, "site.ms"), "utf8")).toBe(saved(EDITED));
  });
});
