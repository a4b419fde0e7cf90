import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Command } from "commander";
import { shellQuote } from "../../../shared/host/process/command.ts";
import { messageOf, UserError } from "../../../shared/protocol/errors.ts";
import { isManifest } from "../../../shared/protocol/policy/policy-limits.ts";
import { examples, jsonOption } from "../support/options.ts";
import { plain, printJson, printResult } from "../support/output.ts";

const FILES = {
  "site.ms": `// A node takes the block that matches its name best, such as node 'web-*' { … }, or else this one.
node default {
  include 'hello'
}

// 'mosa node set NAME hello.greeting Hi' gives one node of a fleet another greeting.
class hello($greeting = 'Hello', $path = '/tmp/hello-from-mosa') {
  file { $path:
    content => template('templates/hello.txt', { 'greeting' => $greeting, 'facts' => $facts }),
    mode => '0644',
  }
}
`,
  "templates/hello.txt": "{{ greeting }} from {{ facts.hostname }}, which runs {{ facts.os.id }}.\n",
};

export function define(command: Command): void {
  command
    .argument("[dir]", "where the policy goes; it is created if missing", ".")
    .addOption(jsonOption())
    .addHelpText("after", examples("mosa init ./policy"))
    .action(init);
}

function init(directory: string, { json }: { json?: boolean }): void {
  try {
    writePolicy(directory);
  } catch (error) {
    throw new UserError(`Cannot start a policy in ${directory}: ${messageOf(error)}`);
  }
  const files = Object.keys(FILES);
  if (json) return printJson({ directory, files });
  const word = /^[\w./-]+$/.test(directory) ? directory : shellQuote(directory);
  const next = `  mosa plan ${word} --diff\n  mosa apply ${word}`;
  printResult(
    plain(`Wrote ${files.join(" and ")} in ${directory}. See what it would do, then do it:\n${next}`),
  );
}

function writePolicy(directory: string): void {
  const present = existsSync(directory) ? readdirSync(directory) : [];
  const conflict =
    present.find(isManifest) ?? Object.keys(FILES).find((path) => existsSync(join(directory, path)));
  if (conflict !== undefined) throw new UserError(`it has ${conflict} already.`);
  for (const [path, text] of Object.entries(FILES)) {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, path), text, { flag: "wx" });
  }
}
