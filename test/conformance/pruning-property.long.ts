import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, watch } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { MOSA } from "../support/cli.ts";
import { scratch } from "../support/files.ts";
import { describeOnSystemd, type ThrowawayHost } from "../support/throwaway-host.ts";
import { until } from "../support/until.ts";
import { FINGERPRINT, hostPolicies, preparedServer, REMNANTS } from "./generated-host.ts";

const SEEDED = { seed: Number(process.env.SEED ?? 20_261_230), numRuns: Number(process.env.RUNS ?? 1) };
const URL = "http://127.0.0.1:8470";
const EVERYTHING = `${FINGERPRINT}\n${REMNANTS}`;

/** A server and an agent on one host. The agent's state is a shared directory, so that its writes can be watched. */
class OneNodeFleet {
  #agent: ChildProcess;

  constructor(
    private readonly host: ThrowawayHost,
    private readonly state: string,
  ) {}

  async start() {
    this.#spawn(["server", "--data", "/srv/mosa", "--listen", "127.0.0.1:8470"]);
    await until(
      "the server is ready",
      async () => (await this.host.run(["curl", "-fs", `${URL}/readyz`])).code === 0,
    );
    await this.#startAgent();
  }

  /** Rolls a policy out. With `killAt`, the agent is killed at that write to its state, and the run goes on after it. */
  async rollOut(declarations: string, killAt?: number) {
    await this.host.write({
      "/policy/site.ms": `node default {\n${declarations}\n}\n`,
      "/policy/mosa.yaml": "name: site\nprune: true\n",
    });
    let writes = 0;
    let restarted: Promise<void> | undefined;
    const onWrite = () => {
      if (++writes === killAt) restarted = this.#kill().then(() => this.#startAgent());
    };
    const watchers = ["journal", "ledger", "processes"].map((name) => {
      mkdirSync(join(this.state, name), { recursive: true });
      return watch(join(this.state, name), onWrite);
    });
    const flags = ["--yes", "--no-diff", "--allow-mass-removal"];
    const { code, stdout, stderr } = await this.#mosa("rollout", "start", "/policy", ...flags);
    for (const watcher of watchers) watcher.close();
    await restarted;
    if (restarted === undefined) expect(code, stdout + stderr).toBe(0);
    else if (code !== 0) {
      const [{ id }] = JSON.parse((await this.#mosa("rollout", "list", "--json")).stdout);
      await this.#mosa("rollout", "abort", id);
    }
    return restarted !== undefined;
  }

  async leftBehind() {
    return JSON.parse((await this.#mosa("node", "status", "box", "--json")).stdout).leftBehind ?? [];
  }

  async #kill() {
    const exited = once(this.#agent, "exit");
    process.kill(-this.#agent.pid!, "SIGKILL");
    await exited;
  }

  async #startAgent() {
    const enrolment = ["--server", URL, "--join-token-file", "/srv/mosa/join.token"];
    this.#agent = this.#spawn(["agent", "--name", "box", "--state", this.state, ...enrolment]);
    await until("the agent is connected", async () => {
      const { code, stdout } = await this.#mosa("node", "status", "box", "--json");
      return code === 0 && JSON.parse(stdout).connected;
    });
  }

  #spawn(args: string[]) {
    const child = this.host.spawn([process.execPath, MOSA, ...args]);
    child.stdout!.resume();
    child.stderr!.resume();
    return child;
  }

  async #mosa(...args: string[]) {
    const token = (await this.host.read("/srv/mosa/admin.token"))?.trim();
    return this.host.mosa(args, { env: { MOSA_URL: URL, MOSA_TOKEN: token } });
  }
}

/** A run writes to its state about 200 times. */
const killPoints = fc.noBias(fc.integer({ min: 1, max: 200 }));
const killedRollouts = fc.record({ policy: hostPolicies, killAt: fc.option(killPoints, { nil: undefined }) });
const lives = fc.record({
  history: fc.array(killedRollouts, { minLength: 3, maxLength: 4 }),
  last: hostPolicies,
  emptyKilledAt: killPoints,
});

describeOnSystemd(
  "pruning",
  () => {
    test("after any policies and kills a host is as if it had only the last, and after none as at the start", async () => {
      let kills = 0;
      const property = fc.asyncProperty(lives, async ({ history, last, emptyKilledAt }) => {
        const state = scratch();
        const [subject, fresh] = await Promise.all([preparedServer([state]), preparedServer()]);
        try {
          const fleet = new OneNodeFleet(subject.host, state);
          const [start] = await Promise.all([subject.sh(EVERYTHING), fleet.start(), fresh.converge(last)]);
          for (const { policy, killAt } of history) if (await fleet.rollOut(policy, killAt)) kills++;
          await fleet.rollOut(last);
          expect(await subject.sh(FINGERPRINT)).toBe(await fresh.sh(FINGERPRINT));
          if (await fleet.rollOut("", emptyKilledAt)) {
            kills++;
            await fleet.rollOut("");
          }
          expect(await subject.sh(EVERYTHING)).toBe(start);
          expect(await fleet.leftBehind()).toEqual([]);
        } finally {
          await Promise.all([subject.host.stop(), fresh.host.stop()]);
        }
      });
      await fc.assert(property, { ...SEEDED, endOnFailure: true });
      expect(kills).toBeGreaterThan(0);
    }, 3_600_000);
  },
  ["apt-get", "curl", "redis-server"],
);
