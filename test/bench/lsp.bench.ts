import { readdirSync, readFileSync } from "node:fs";
import { cpus, loadavg } from "node:os";
import { expect, test } from "vitest";
import { Editor } from "../lsp/editor.ts";
import { MOSA, runProgram } from "../support/cli.ts";
import { type FileTree, scratch } from "../support/files.ts";

const LINES = 20_000;
const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 5);
/** Most of its keys leave a syntax error, and some an open string, which cost the most. */
const TYPED = "  file { '/etc/typed':\n    content => \"port $port\",\n    mode => '0644',\n  }\n";

const role = (name: string, template: string) => `# The role ${name}.
class ${name}($port: number = 8080, $hosts = ['a', 'b']) {
  $root = "/srv/${name}"

  user { '${name}':
    home => $root,
    system => true,
  }

  file { '/etc/${name}.conf':
    content => template('${template}', { 'port' => $port, 'hosts' => $hosts }),
    mode => '0640',
    notify => service['${name}'],
  }

  for $host in $hosts {
    file { "$root/$host":
      ensure => 'directory',
      owner => '${name}',
    }
  }

  if 'debian' in $facts.classes {
    package { '${name}-common': }
  } else {
    package { '${name}': }
  }

  cron { '${name}':
    command => "$root/tidy",
    schedule => lookup('${name}.schedule', '@daily'),
  }

  service { '${name}':
    enable => true,
  }
}

node '${name}-*' { include '${name}' }

`;

/** Roles of 40 lines each, with 50 templates and 20 data files. */
function roles(manifests: number): FileTree {
  const files: Record<string, string> = { "mosa.yaml": "data:\n  - data/${node.environment}.yaml\n" };
  const add = (path: string, text: string) => (files[path] = (files[path] ?? "") + text);
  for (let index = 0; index < LINES / 40; index++) {
    const template = `templates/${index % 50}.liquid`;
    add(`roles/${index % manifests}.ms`, role(`role${index}`, template));
    add(template, "{% for host in hosts %}server {{ host }}:{{ port }};\n{% endfor %}\n");
    add(`data/env${index % 20}.yaml`, `role${index}:\n  port: ${8000 + index}\n  schedule: '@hourly'\n`);
  }
  return files;
}

/** Plain files in one node block. `mosa check` has little to evaluate, and an edit changes the only definition. */
function oneBlock(): FileTree {
  const file = (index: number) =>
    `  file { '/srv/${index}':\n    content => "port $port\\n",\n    mode => '0644',\n  }\n\n`;
  const files = Array.from({ length: LINES / 5 }, (_, index) => file(index));
  return { "roles/0.ms": `node default {\n  $port = 80\n${files.join("")}}\n` };
}

interface Cost {
  elapsed: number;
  cpu: number;
}

async function coldCheck(directory: string): Promise<Cost> {
  const script = `TIMEFORMAT='%R %U %S'; time "$@"`;
  const run = await runProgram("bash", ["-c", script, "-", process.execPath, MOSA, "check", directory]);
  expect(run.stdout).toContain("no errors.");
  const [elapsed, user, system] = run.stderr.split(" ").map((seconds) => Number(seconds) * 1000);
  return { elapsed, cpu: user + system };
}

/** Of all its threads, the collector's and the compiler's included. */
function cpuOf(pid: number) {
  const nanoseconds = (thread: string) =>
    parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "utf8"));
  return readdirSync(`/proc/${pid}/task`).reduce((sum, thread) => sum + nanoseconds(thread) / 1e6, 0);
}

/** From each key to the diagnostics of the text that it leaves, in a server that has just started. */
async function keystrokes(directory: string, path: string): Promise<Cost[]> {
  const editor = await Editor.start(directory);
  const text = readFileSync(`${directory}/${path}`, "utf8");
  expect(await editor.write(path, text)).toEqual([]);
  const start = text.indexOf("\n  file {", text.length / 2) + 1;
  const costs: Cost[] = [];
  const answers: string[][] = [];
  for (const [index, key] of TYPED.split("").entries()) {
    const [time, cpu] = [performance.now(), cpuOf(editor.server.pid!)];
    answers.push(await editor.type(path, start + index, key));
    costs.push({ elapsed: performance.now() - time, cpu: cpuOf(editor.server.pid!) - cpu });
  }
  await editor.stop();
  expect(answers.filter((found) => found.length > 0).length).toBeGreaterThan(TYPED.length / 2);
  expect(answers.at(-1)).toEqual([]);
  return costs;
}

function quantile(costs: Cost[], share: number): Cost {
  const of = (values: number[]) => values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)];
  return { elapsed: of(costs.map(({ elapsed }) => elapsed)), cpu: of(costs.map(({ cpu }) => cpu)) };
}

test.each([
  ["500 roles in 100 manifests", () => roles(100)],
  ["500 roles in one manifest", () => roles(1)],
  ["4,000 files in one node block", oneBlock],
])("an edit in 20,000 lines: %s", async (title, policy) => {
  const directory = scratch(policy());
  const checks: Cost[] = [];
  for (let round = 0; round < ROUNDS; round++) checks.push(await coldCheck(directory));
  const check = quantile(checks, 0.5);
  const edits = await keystrokes(directory, "roles/0.ms");
  const row = (title: string, { elapsed, cpu }: Cost) =>
    `  ${title.padEnd(24)}${elapsed.toFixed(0).padStart(6)} ms (${(elapsed / check.elapsed).toFixed(2)})` +
    `   CPU ${cpu.toFixed(0).padStart(5)} ms (${(cpu / check.cpu).toFixed(2)})`;
  const lines = [
    `\n${title}, on ${cpus().length} × ${cpus()[0].model} (load ${loadavg()[0].toFixed(1)})`,
    row("mosa check, cold", check),
    row("an edit, median", quantile(edits, 0.5)),
    row("an edit, 95th percentile", quantile(edits, 0.95)),
    row("an edit, slowest", quantile(edits, 1)),
    "  The target for an edit is 0.20.\n",
  ];
  process.stdout.write(lines.join("\n"));
});
