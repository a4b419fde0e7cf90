import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { dirname, resolve } from "node:path";
import { createInterface } from "node:readline";
import { describe, onTestFinished } from "vitest";
import { type Finished, MOSA, ROOT, runProgram, type RunOptions } from "./cli.ts";
import type { FileTree } from "./files.ts";
import { until } from "./until.ts";

const NAMESPACES = ["--mount", "--uts", "--ipc", "--net", "--pid"];
const PATH = `/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:${dirname(process.execPath)}`;

/** All hosts share the machine's kernel. Without these, systemd leaves its modules, clock, devices and logs alone. */
const DROPPED_CAPABILITIES = [
  "sys_module",
  "sys_time",
  "sys_boot",
  "sys_rawio",
  "mknod",
  "syslog",
  "audit_control",
  "audit_read",
  "mac_admin",
  "wake_alarm",
]
  .map((name) => `-${name}`)
  .join();

type Init = "none" | "systemd";

export interface HostOptions {
  name?: string;
  /** With `systemd`, that is the host's first process; use `describeOnSystemd`. Otherwise services are SysV scripts. */
  init?: Init;
  /** Directories of this machine that the host may read and write, under the same path. */
  share?: string[];
  lan?: Lan;
}

/** A copy of this machine that keeps its changes in memory, with its own processes and network. */
export class ThrowawayHost {
  /** Its address on the LAN, if it has one. */
  address = "127.0.0.1";

  private constructor(
    private readonly holder: Holder,
    private readonly init: Init,
  ) {}

  /** The caller stops it. Within one test, `throwawayHost` does that. */
  static async start({ name = "throwaway", init = "none", share = [], lan }: HostOptions = {}) {
    const host = new ThrowawayHost(await hold(bootArguments(name, init, share)), init);
    if (init === "systemd") await host.booted();
    if (lan) {
      host.address = await lan.connect(host.holder.pid);
      await host.sh(`ip address add ${host.address}/24 dev eth0 && ip link set eth0 up`);
    }
    return host;
  }

  /** Runs a program to its end, whatever its exit code. */
  run(command: string[], options: RunOptions = {}): Promise<Finished> {
    return runProgram("nsenter", this.enter(command, options), { stdin: options.stdin });
  }

  /** Gives a script's output, and throws if any of its commands fails. */
  async sh(script: string, options?: RunOptions) {
    return outputOf(await this.run(["bash", "--norc", "-euo", "pipefail", "-c", script], options), script);
  }

  /** Runs the built CLI. */
  mosa(args: string[], options?: RunOptions) {
    return this.run([process.execPath, MOSA, ...args], options);
  }

  /** Starts a program that ends with the host at the latest. To signal it, signal the group `-child.pid`. */
  spawn(command: string[], options: RunOptions = {}): ChildProcess {
    return spawn("nsenter", this.enter(command, options), { detached: true });
  }

  /** Writes files, by absolute path or below `directory`. */
  async write(files: FileTree, directory = "/") {
    for (const [path, stdin] of Object.entries(files)) {
      const script = 'mkdir -p "${1%/*}/" && cat > "$1"';
      outputOf(await this.run(["sh", "-c", script, "sh", resolve(directory, path)], { stdin }), path);
    }
  }

  /** A file's text, or nothing if it is missing. */
  async read(path: string) {
    const { code, stdout } = await this.run(["cat", "--", path]);
    return code === 0 ? stdout : undefined;
  }

  /** Shuts systemd down and boots it again. Files and the address stay; processes and /run do not. */
  async reboot() {
    const before = this.holder.pid;
    // The shutdown may end systemctl before it exits, so its status says nothing.
    await this.run(["systemctl", "reboot"]);
    await until("the host has shut down", () => this.holder.pid !== before);
    await this.booted();
  }

  stop() {
    return this.holder.release();
  }

  private booted() {
    return until("systemd has booted", async () => {
      const { stdout } = await this.run(["systemctl", "is-system-running"]);
      return ["running", "degraded"].includes(stdout.trim());
    });
  }

  private enter(command: string[], { cwd = "/", env = {} }: RunOptions) {
    const variables = Object.entries({ PATH, HOME: "/root", LANG: "C.UTF-8", ...env })
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => `${name}=${value}`);
    const likeSystemd = ["--cgroup", "setpriv", `--bounding-set=${DROPPED_CAPABILITIES}`];
    const inside = [
      `--target=${this.holder.pid}`,
      ...NAMESPACES,
      ...(this.init === "systemd" ? likeSystemd : []),
    ];
    return [...inside, "env", "-i", "-C", cwd, ...variables, ...command];
  }
}

/** A bridge between hosts, in a namespace of its own: it has no way to this machine's network. */
export class Lan {
  private hosts = 0;

  private constructor(private readonly holder: Holder) {}

  static async start() {
    const script = "ip link add lan type bridge && ip link set lan up && echo $$ && read -r _";
    return new Lan(await hold(["--net", "sh", "-c", script]));
  }

  /** Gives a process's namespace an `eth0`, and says which address is free for it. */
  async connect(pid: number) {
    const port = ++this.hosts;
    const script = `ip link add port${port} up master lan type veth peer name eth0 netns ${pid}`;
    const inside = [`--target=${this.holder.pid}`, "--net", "sh", "-c", script];
    outputOf(await runProgram("nsenter", inside), script);
    return `10.77.0.${port}`;
  }

  stop() {
    return this.holder.release();
  }
}

/** A host for the length of the current test. */
export async function throwawayHost(options?: HostOptions) {
  const host = await ThrowawayHost.start(options);
  onTestFinished(() => host.stop());
  return host;
}

/** A LAN for the length of the current test. */
export async function privateLan() {
  const lan = await Lan.start();
  onTestFinished(() => lan.stop());
  return lan;
}

/** A suite that needs throwaway hosts and these programs. Without them it is skipped, except in CI, where it fails. */
export function describeOnHosts(title: string, suite: () => void, programs: string[] = []) {
  describeIfPossible(title, suite, "none", programs);
}

/** The same for hosts that run systemd, which also need cgroup2. */
export function describeOnSystemd(title: string, suite: () => void, programs: string[] = []) {
  describeIfPossible(title, suite, "systemd", ["systemctl", ...programs]);
}

function describeIfPossible(title: string, suite: () => void, init: Init, programs: string[]) {
  const obstacle = process.env.CI === "true" ? undefined : findObstacle(init, programs);
  if (obstacle === undefined) describe(title, suite);
  else describe.skip(`${title} (skipped: ${obstacle})`, suite);
}

function findObstacle(init: Init, programs: string[]) {
  if (process.getuid?.() !== 0) return "a throwaway host needs root";
  const missing = programs.find((name) => spawnSync("sh", ["-c", `command -v ${name}`]).status !== 0);
  if (missing !== undefined) return `${missing} is not installed`;
  const command = ["--wait", "unshare", ...bootArguments("trial", init, [])];
  const trial = spawnSync("setsid", command, { input: "", encoding: "utf8" });
  return trial.status === 0
    ? undefined
    : `no throwaway host here: ${trial.error?.message ?? trial.stderr.trim()}`;
}

function bootArguments(name: string, init: Init, share: string[]) {
  // The overlay shows only the root file system, and the checkout or Node may be on another.
  const node = dirname(process.execPath);
  const readOnly = [ROOT, ...(node.startsWith("/usr/") ? [] : [node])];
  const mounts = [...readOnly.flatMap((path) => ["ro", path]), ...share.flatMap((path) => ["rw", path])];
  return [
    ...NAMESPACES,
    ...(init === "systemd" ? ["--cgroup"] : []),
    "--fork",
    "--kill-child",
    "bash",
    `${ROOT}test/support/throwaway-host.sh`,
    init,
    DROPPED_CAPABILITIES,
    name,
    ...mounts,
  ];
}

interface Holder {
  /** A process in the namespaces: the one whose id was printed last. */
  readonly pid: number;
  release(): Promise<void>;
}

/** Starts a process that holds its namespaces until its input closes, as it does if we die. */
async function hold(unshareArguments: string[]): Promise<Holder> {
  // Detached, so that it can still clean up when our whole process group is killed.
  const child = spawn("unshare", unshareArguments, { detached: true });
  const closed = once(child, "close");
  let errors = "";
  let pid: number | undefined;
  child.stderr.on("data", (text) => (errors += text));
  const lines = createInterface(child.stdout).on("line", (line) => (pid = Number(line)));
  await Promise.race([once(lines, "line"), closed]);
  if (pid === undefined) throw new Error(`Could not make the namespaces: ${errors}`);
  return {
    get pid() {
      return pid!;
    },
    async release() {
      child.stdin.end();
      await closed;
    },
  };
}

export function outputOf({ code, stdout, stderr }: Finished, what: string) {
  if (code !== 0) throw new Error(`Exit ${code} from ${what}\n${stdout}${stderr}`);
  return stdout;
}
