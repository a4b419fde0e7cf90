import { createInterface } from "node:readline";
import { afterAll, beforeAll, expect } from "vitest";
import { type Finished, ROOT } from "../support/cli.ts";
import { type HostOptions, ThrowawayHost } from "../support/throwaway-host.ts";

/** Unlike the launcher, this can be imported again and awaited. */
const MODULAR_CLI = `${ROOT}dist/modules/mosa.js`;

/** Applies declarations to a throwaway host through the built CLI. */
export class Server {
  host: ThrowawayHost;
  private mosa: (args: string[], env?: object, umask?: number) => Promise<Finished>;

  async start(options?: HostOptions) {
    this.host = await ThrowawayHost.start(options);
    const cli = this.host.spawn([process.execPath, `${ROOT}test/types/resident-cli.mjs`, MODULAR_CLI]);
    const replies = createInterface(cli.stdout)[Symbol.asyncIterator]();
    this.mosa = async (args, env, umask) => {
      cli.stdin.write(`${JSON.stringify({ args, env, umask })}\n`);
      return JSON.parse((await replies.next()).value);
    };
  }

  sh(script: string) {
    return this.host.sh(script).then((output) => output.trimEnd());
  }

  exists(path: string) {
    return this.host.run(["test", "-e", path]).then(({ code }) => code === 0);
  }

  /** A run, with the names of the steps that changed or failed. */
  async apply(declarations: string, env = {}, umask?: number) {
    await this.declare(declarations);
    return this.applyPolicy("/policy", env, umask);
  }

  async applyPolicy(directory: string, env = {}, umask?: number) {
    const { stdout, stderr } = await this.mosa(["apply", directory, "--json"], env, umask);
    if (stdout === "") throw new Error(stderr);
    const { state, steps } = JSON.parse(stdout);
    const named = (wanted) => steps.filter((step) => step.state === wanted).map((step) => step.name);
    const problems = steps
      .filter((step) => step.state === "failed")
      .map((step) => `${step.reason}\n${step.output}`);
    return {
      state,
      steps,
      changed: named("changed"),
      failed: named("failed"),
      problems: problems.join("\n"),
    };
  }

  /** Expects that one run makes a change and that a second has nothing to do, and gives the steps that changed. */
  async converge(declarations: string, env = {}) {
    await this.declare(declarations);
    return this.convergePolicy("/policy", env);
  }

  async convergePolicy(directory: string, env = {}) {
    const run = await this.applyPolicy(directory, env);
    expect(run.state, run.problems).toBe("changed");
    expect(await this.applyPolicy(directory, env)).toMatchObject({ state: "unchanged", steps: [] });
    return run.changed;
  }

  /** The steps of the plan, with what differs as `field: from → to`. */
  async plan(declarations: string) {
    await this.declare(declarations);
    const { code, stdout, stderr } = await this.mosa(["plan", "/policy", "--json"]);
    expect(code, stderr).toBe(0);
    const describe = ({ field, from, to }) => `${field}: ${String(from)} → ${String(to)}`;
    return JSON.parse(stdout)
      .stages.flatMap((stage) => stage.steps)
      .map(({ name, when, changes = [] }) => ({ name, when, changes: changes.map(describe) }));
  }

  /** The differences that the plan is certain of. */
  async drift(declarations: string) {
    return (await this.plan(declarations)).flatMap(({ when, changes }) => (when === "always" ? changes : []));
  }

  private declare(declarations: string) {
    return this.host.write({ "/policy/site.ms": `node default {\n${declarations}\n}\n` });
  }
}

/** A server that the tests of one suite share. */
export function sharedServer(prepare?: (server: Server) => Promise<unknown>, options?: HostOptions) {
  const server = new Server();
  beforeAll(async () => {
    await server.start(options);
    await prepare?.(server);
  });
  afterAll(() => server.host?.stop());
  return server;
}

/** Text that does harm if a shell ever reads it, and the same as a manifest writes it. */
export const AWKWARD = `-a b 'c' "d" $(touch /pwned) \`touch /pwned\``;

export function literal(text: string) {
  return `"${text.replace(/["$\\]/g, "\\$&")}"`;
}
