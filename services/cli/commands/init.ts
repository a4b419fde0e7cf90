import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { Command } from "commander";
import { shellQuote } from "../../../shared/host/process/command.ts";
import { listed } from "../../../shared/pipeline/diagnostics/wording.ts";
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
  "tests/hello.test.yaml": `# 'mosa test' runs these, with no machine or server.
given:
  node: web-1

tests:
  greets from the node:
    given:
      system: ubuntu-24.04
    files:
      /tmp/hello-from-mosa: |
        Hello from web-1, which runs ubuntu.

  takes a node's own greeting:
    given:
      normal: { hello: { greeting: Hi } }
    declared:
      file['/tmp/hello-from-mosa']: { mode: "0644" }
    files:
      /tmp/hello-from-mosa: { contains: Hi from }
`,
};

export function define(command: Command): void {
  command
    .argument("[dir]", "where the policy goes; it is created if missing", ".")
    .addOption(jsonOption())
    .addHelpText("after", examples("mosa init ./policy"))
    .action(init);
}

/** Two policies of one name on a node would prune each other's things, so it gets a random end. */
function settingsFor(directory: string): string {
  const stem = /[a-z][\w.-]{0,50}/i.exec(basename(resolve(directory)))?.[0] ?? "policy";
  return `# Whose things these are, in a node's ledger. No other policy on a node may have this name.
name: ${stem}-${randomBytes(3).toString("hex")}
# What leaves the policy leaves the node.
prune: true
`;
}

function init(directory: string, { json }: { json?: boolean }): void {
  const texts = { "mosa.yaml": settingsFor(directory), ...FILES };
  try {
    writePolicy(directory, texts);
  } catch (error) {
    throw new UserError(`Cannot start a policy in ${directory}: ${messageOf(error)}`);
  }
  const files = Object.keys(texts);
  if (json) return printJson({ directory, files });
  const word = /^[\w./-]+$/.test(directory) ? directory : shellQuote(directory);
  const next = `  mosa plan ${word} --diff\n  mosa apply ${word}`;
  printResult(
    plain(`Wrote ${listed(files, "and")} in ${directory}. See what it would do, then do it:\n${next}`),
  );
}

function writePolicy(directory: string, texts: Readonly<Record<string, string>>): void {
  const present = existsSync(directory) ? readdirSync(directory) : [];
  const conflict =
    present.find(isManifest) ?? Object.keys(texts).find((path) => existsSync(join(directory, path)));
  if (conflict !== undefined) throw new UserError(`it has ${conflict} already.`);
  for (const [path, text] of Object.entries(texts)) {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, path), text, { flag: "wx" });
  }
}
