import { existsSync, lstatSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { planCatalog, resolveCatalog } from "../../services/cli/local/evaluate.ts";
import { executePlan } from "../../services/cli/local/execute-plan.ts";
import { openSession } from "../../services/cli/local/session.ts";
import { openHost } from "../../shared/host/host.ts";
import { identify } from "../../shared/host/process/identity.ts";
import { compilePolicy } from "../../shared/pipeline/compile.ts";
import type { StageChannel, ExecuteRequest } from "../../shared/protocol/host.ts";
import type { Step } from "../../shared/protocol/plan.ts";
import { type Guard, probeKey } from "../../shared/protocol/probe.ts";
import { mosa, type RunOptions } from "../support/cli.ts";
import { type FileTree, scratch, writeTree } from "../support/files.ts";

export function step(name: string, fields: Partial<Step> = {}): Step {
  const origin = { declaration: `exec['${name}']`, place: "site.ms:1:1" };
  return { name, when: "always", origin, command: name, ...fields };
}

export function unless(command: string | string[], settings = {}): Guard {
  return {
    probe: probeKey("command", { command, ...settings }),
    expected: { succeeds: true },
    mode: "unless",
  };
}

export function secret(name: string, before = "", after = "") {
  return { $secret: [before, { name }, after] };
}

/** A directory to manage, with a state directory and a policy beside it. */
export class Sandbox {
  readonly home = scratch();
  readonly root = writeTree(join(this.home, "root"), { ".keep": "" });
  readonly state = join(this.home, "state");
  readonly policy = join(this.home, "policy");
  readonly bootId = join(writeTree(this.home, { boot: "first\n" }), "boot");
  /** What steps have printed, as it came. */
  live = "";
  private runs = 0;

  constructor(files: FileTree = {}) {
    writeTree(this.root, files);
  }

  path(name: string) {
    return join(this.root, name);
  }

  read(name: string) {
    return existsSync(this.path(name)) ? readFileSync(this.path(name), "utf8") : undefined;
  }

  /** A host as a newly started agent would have it. */
  host(bootId?: string) {
    const host = openHost(this.state, bootId);
    onTestFinished(() => host.close());
    return host;
  }

  /** Executes one stage, of a new run unless the request names one. Commands start in the root. */
  async execute(
    steps: Step[],
    request: Partial<ExecuteRequest> = {},
    channel: Partial<StageChannel> = {},
    host = this.host(),
  ) {
    const lock = await host.lock();
    try {
      return await host.execute(
        {
          run: `run-${++this.runs}`,
          plan: "plan",
          index: 0,
          secrets: {},
          diff: false,
          ...request,
          steps: steps.map((one) => ({ cwd: this.root, ...one })),
        },
        {
          signal: new AbortController().signal,
          fetchBlob: () => Promise.reject(new Error("no such content")),
          onOutput: (_, text) => (this.live += text),
          ...channel,
        },
      );
    } finally {
      lock.release();
    }
  }

  /** Makes these declarations the policy. `@` stands for the root. */
  declare(declarations: string, files: FileTree = {}) {
    writeTree(this.policy, {
      "site.ms": `node default {\n${declarations.replaceAll("@/", `${this.root}/`)}\n}\n`,
      ...files,
    });
    return this;
  }

  /** Applies the policy within this process, which is quicker than the CLI, and gives the steps' results. */
  async apply() {
    const session = await this.session();
    const lock = await session.host.lock();
    try {
      const planned = await planCatalog(await resolveCatalog(session), session);
      return await executePlan(`run-${++this.runs}`, planned, session, { json: true, diff: true });
    } finally {
      lock.release();
    }
  }

  /** Applies these declarations, which must succeed and leave nothing for a second run. */
  async converge(declarations: string, files?: FileTree) {
    const results = await this.declare(declarations, files).apply();
    expect(results.filter(({ state }) => state !== "changed" && state !== "unchanged")).toEqual([]);
    expect(await this.apply()).toEqual([]);
    return results;
  }

  /** The first thing that is wrong with these declarations. */
  async diagnostic(declarations: string) {
    const session = await this.declare(declarations).session();
    const program = await compilePolicy(session.policy);
    return (program.ok ? session.resolve((inputs) => program.value.resolve(inputs)) : program).diagnostics[0];
  }

  mode(name: string) {
    return (lstatSync(this.path(name)).mode & 0o7777).toString(8);
  }

  list(name = "") {
    return readdirSync(this.path(name))
      .filter((entry) => entry !== ".keep")
      .sort();
  }

  private session() {
    return openSession(this.policy, { state: this.state, node: "box" });
  }

  arguments(command: string, ...flags: string[]) {
    return [command, this.policy, "--state", this.state, "--node", "box", ...flags];
  }

  async run(command: string, flags: string[] = [], options?: RunOptions) {
    const { code, stdout, stderr } = await mosa(this.arguments(command, ...flags), options);
    return { code, stdout: stdout.replaceAll(this.root, "@"), stderr: stderr.replaceAll(this.root, "@") };
  }

  async json(command: string, ...flags: string[]) {
    const { stdout, stderr } = await this.run(command, ["--json", ...flags]);
    if (stdout === "") throw new Error(stderr);
    return JSON.parse(stdout);
  }
}

export function states(results: readonly { state: string }[]) {
  return results.map(({ state }) => state);
}

export function isRunning(pid: string | undefined) {
  return identify(Number(pid)) !== undefined;
}

/** Shell that waits until a file exists, and gives up if its directory goes with the test. */
export function awaiting(file: string) {
  return `until [ -e ${file} ] || [ ! -e .keep ]; do sleep 0.02; done`;
}
