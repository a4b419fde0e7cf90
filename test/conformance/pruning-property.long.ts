import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, watch } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { FOUND, PLAIN_SLOTS, policiesOf, type Slot } from "../ledger/generated.ts";
import { MOSA } from "../support/cli.ts";
import { offerRepository } from "../support/debian-packages.ts";
import { scratch } from "../support/files.ts";
import { describeOnSystemd, type ThrowawayHost } from "../support/throwaway-host.ts";
import { until } from "../support/until.ts";
import { Server } from "../types/server.ts";
import { forgetPackages, tinyRepository } from "../types/tiny-packages.ts";

const SEEDED = { seed: Number(process.env.SEED ?? 20_261_230), numRuns: Number(process.env.RUNS ?? 2) };
const ROOT = "/srv/box";
const URL = "http://127.0.0.1:8470";

const unit = (name: string, seconds: number) =>
  `systemd_unit { '${name}.service':
    content => "[Service]\\nExecStart=/bin/sleep ${seconds}\\n[Install]\\nWantedBy=multi-user.target\\n" }`;

const HOST_SLOTS: readonly Slot[] = [
  [1, 2].map((value) => `sysctl { 'net.ipv4.conf.lo.arp_ignore': value => ${value} }`),
  ["@daily", "@hourly"].map((schedule) => `cron { 'job': command => 'true', schedule => '${schedule}' }`),
  ["archive { '@/opt/app': path => '/srv/app.tar' }", "archive { '@/unpacked': path => '/srv/app.tar' }"],
  ["file { '@/owned': content => 'a', owner => 'found' }", "file { '@/owned': content => 'a' }"],
  [unit("app", 9000), unit("app", 9001)],
];

const PREPARE = `
  useradd --create-home --uid 4000 found
  mkdir -p /srv/app/bin ${ROOT}/unpacked /etc/cron.d /etc/sysctl.d
  echo new | tee /srv/app/bin/run > /srv/app/conf
  tar -cf /srv/app.tar -C /srv/app bin conf
  echo first > ${ROOT}/unpacked/conf`;

/** All that the generated policies can change, as the machine tells it. Homes stay, and so are left out. */
const FINGERPRINT = `
  find ${ROOT} /etc/cron.d /etc/sysctl.d /etc/systemd/system ! -name '.mosa-archive-*' \\
    -printf '%p %y %m %u:%g %l' \\( -type f -exec cksum {} \\; -o -printf '\\n' \\) | sort
  cat /proc/sys/net/ipv4/conf/lo/arp_ignore`;

async function preparedServer(share: string[] = []) {
  const server = new Server();
  await server.start({ init: "systemd", share });
  await server.host.write(FOUND, ROOT);
  await server.sh(PREPARE);
  await forgetPackages(server);
  const packages = [{ name: "tool", control: "Depends: library\n" }, { name: "library" }, { name: "other" }];
  await offerRepository(server.host, await tinyRepository(packages));
  return server;
}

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
    const flags = ["--yes", "--no-diff"];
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

const policies = policiesOf([...PLAIN_SLOTS, ...HOST_SLOTS]).map((text) => text.replaceAll("@/", `${ROOT}/`));
const killedRollout = fc.record({
  policy: policies,
  killAt: fc.option(fc.integer({ min: 1, max: 60 }), { nil: undefined }),
});

describeOnSystemd(
  "pruning",
  () => {
    test("after any policies and kills a host is as if it had only the last, and after none as at the start", async () => {
      let kills = 0;
      const histories = fc.array(killedRollout, { minLength: 3, maxLength: 4 });
      const property = fc.asyncProperty(histories, policies, async (history, last) => {
        const state = scratch();
        const [subject, fresh] = await Promise.all([preparedServer([state]), preparedServer()]);
        try {
          const fleet = new OneNodeFleet(subject.host, state);
          const [start] = await Promise.all([subject.sh(FINGERPRINT), fleet.start(), fresh.converge(last)]);
          for (const { policy, killAt } of history) if (await fleet.rollOut(policy, killAt)) kills++;
          await fleet.rollOut(last);
          expect(await subject.sh(FINGERPRINT)).toBe(await fresh.sh(FINGERPRINT));
          await fleet.rollOut("");
          expect(await subject.sh(FINGERPRINT)).toBe(start);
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
