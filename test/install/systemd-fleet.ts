import { dirname } from "node:path";
import { expect } from "vitest";
import { ROOT } from "../support/cli.ts";
import { blocks, page } from "../support/manual.ts";
import { type Lan, outputOf, ThrowawayHost } from "../support/throwaway-host.ts";
import { until } from "../support/until.ts";

const NPM = { npm_config_prefix: "/usr/local", npm_config_offline: "true" };

/** The commands of docs/install.md that set up each kind of server. */
function setupCommands() {
  const [server, parts] = blocks(page("install.md"), "sh").filter((block) =>
    block.includes("systemctl enable"),
  );
  const shared = server.trimEnd().split("\n").slice(0, -2);
  return { server, parts: [...shared, parts].join("\n") };
}

/** A host with systemd, on which Mosa's server is installed and started as the manual says. */
export class ControlHost {
  private constructor(readonly host: ThrowawayHost) {}

  static async start(lan: Lan, layout: "server" | "parts") {
    const control = new ControlHost(await ThrowawayHost.start({ name: "control", init: "systemd", lan }));
    // The units look for Node only in the system's directories.
    if (!/^\/usr(\/local)?\/bin$/.test(dirname(process.execPath)))
      await control.host.sh(`cp ${process.execPath} /usr/local/bin`);
    // As `npm pack` lays it out. That would also build, under the feet of other tests.
    await control.host.sh(
      `tar -czf /root/mosa.tgz -C ${ROOT} --transform 's,^,package/,' dist infra package.json
      npm install --global --ignore-scripts /root/mosa.tgz
      ${setupCommands()[layout]}`,
      { env: NPM },
    );
    await control.ready();
    await control.mosa("login", control.url, "--token-file", "/var/lib/mosa-server/admin.token");
    return control;
  }

  get url() {
    return `https://${this.host.address}:8470`;
  }

  ready() {
    return until("the server is ready", () =>
      this.host.sh(
        `curl --fail --silent --cacert /var/lib/mosa-server/authority.crt https://localhost:8470/readyz`,
      ),
    );
  }

  /** Runs the installed CLI, which must succeed. */
  async mosa(...args: string[]) {
    return outputOf(await this.host.run(["mosa", ...args]), `mosa ${args.join(" ")}`);
  }

  async installLine() {
    return (await this.mosa("token", "create", "--role", "join", "--install-line")).trim();
  }

  /** Returns once the rollout has succeeded. */
  async rollOut(node: string, declarations: string) {
    await this.host.write({ [`/root/${node}/site.ms`]: `node default {\n${declarations}\n}\n` });
    await this.mosa("rollout", "start", `/root/${node}`, "--select", `name=${node}`, "--yes");
  }

  connected(node: string) {
    return until(`${node} is connected`, async () =>
      JSON.parse(await this.mosa("node", "list", "--json")).some(
        ({ name, connected }) => name === node && connected,
      ),
    );
  }
}

/** A systemd unit on a host, as systemd and the kernel see it. */
export class SystemdUnit {
  constructor(
    private readonly host: ThrowawayHost,
    private readonly name: string,
  ) {}

  async property(name: string) {
    return (await this.host.sh(`systemctl show --value --property=${name} ${this.name}`)).trim();
  }

  /** Its main process, or 0. */
  async pid() {
    return Number(await this.property("MainPID"));
  }

  async user() {
    return (await this.host.sh(`stat --format=%U /proc/${await this.pid()}`)).trim();
  }

  /** The ids of all processes in its cgroup. */
  async processes() {
    const found = await this.host.sh(
      `find /sys/fs/cgroup -path '*/${this.name}.service/cgroup.procs' -exec cat {} +`,
    );
    return found.split("\n").filter(Boolean);
  }

  /** Waits for a message in the journal of its current start. */
  logged(message: string) {
    return until(`${this.name} logs '${message}'`, async () =>
      this.host.sh(
        `journalctl _SYSTEMD_INVOCATION_ID=${await this.property("InvocationID")} | grep '"msg":"${message}"'`,
      ),
    );
  }

  /** Kills its main process, and waits until systemd has started another. */
  async crash() {
    const killed = await this.pid();
    expect(killed).toBeGreaterThan(1);
    await this.host.sh(`kill -KILL ${killed}`);
    await until(`${this.name} is back`, async () => ![0, killed].includes(await this.pid()));
  }

  /** Stops it, and expects that it exits by itself with status 0 and leaves no process. */
  async expectCleanStop() {
    expect(await this.processes()).not.toEqual([]);
    await this.host.sh(`systemctl stop ${this.name}`);
    const ending = await this.host.sh(
      `systemctl show -p Result -p ExecMainCode -p ExecMainStatus ${this.name}`,
    );
    // Code 1 is CLD_EXITED: no signal ended it.
    expect(ending.trim().split("\n").sort()).toEqual([
      "ExecMainCode=1",
      "ExecMainStatus=0",
      "Result=success",
    ]);
    await until(`no process of ${this.name} is left`, async () => (await this.processes()).length === 0);
  }
}
