import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { machine } from "node:os";
import { join } from "node:path";
import { answerOf, capture } from "../../host/process/capture.ts";
import { findProgram } from "../../host/process/environment.ts";
import { MINUTE } from "../../protocol/duration.ts";

/** Unpacks Redis, and whatever it needs that is not installed, into `root`. It writes only there and in `work`. */
export type Unpack = (work: string, root: string) => Promise<void>;

interface PackageManager {
  readonly program: string;
  /** The command that installs Redis, for root. */
  readonly install: string;
  readonly unpack?: Unpack;
}

const DOWNLOAD = { timeoutMs: 10 * MINUTE };

const MANAGERS: readonly PackageManager[] = [
  {
    program: "apt-get",
    install: "sh -c 'apt-get update && apt-get install redis-server'",
    unpack: unpackWithApt,
  },
  { program: "dnf", install: "sh -c 'dnf install valkey || dnf install redis'", unpack: unpackWithDnf },
  { program: "zypper", install: "zypper install redis" },
  { program: "pacman", install: "pacman -S valkey" },
  { program: "apk", install: "apk add redis" },
];

export function findPackageManager(): PackageManager | undefined {
  return MANAGERS.find(({ program }) => findProgram(program) !== undefined);
}

/** Uses the system's sources and keys, but an index of its own, since the system's may be empty or old. */
async function unpackWithApt(work: string, root: string): Promise<void> {
  const settings = join(work, "apt.conf");
  mkdirSync(join(work, "lists", "partial"), { recursive: true });
  // The hooks would work on the system's own caches.
  const hooks = ["Pre-Invoke", "Post-Invoke", "Post-Invoke-Success"];
  writeFileSync(settings, hooks.map((hook) => `#clear APT::Update::${hook};\n`).join(""));
  const options = [
    `Dir::State::Lists=${join(work, "lists")}`,
    `Dir::Cache=${work}`,
    "Debug::NoLocking=true",
    "Acquire::Languages=none",
  ].flatMap((option) => ["-o", option]);
  const apt = ["apt-get", "-c", settings, ...options, "--quiet", "--yes"];

  // One source that fails does no harm if another has the package.
  await capture([...apt, "update"], DOWNLOAD);
  const simulate = [...apt, "install", "--simulate", "--reinstall", "--no-install-recommends"];
  const plan = await firstThatWorks(
    ["redis", "valkey"].map((name) => [...simulate, `${name}-server`, `${name}-tools`]),
  );
  const needed = plan.match(/(?<=^Inst )\S+/gm) ?? [];
  await answerOf([...apt, "download", ...needed], { ...DOWNLOAD, cwd: work });
  for (const file of packagesIn(work, ".deb")) await answerOf(["dpkg-deb", "--extract", file, root]);
}

async function unpackWithDnf(work: string, root: string): Promise<void> {
  const options = ["cachedir", "logdir", "persistdir"].map((name) => `--setopt=${name}=${join(work, name)}`);
  const download = ["dnf", ...options, "--assumeyes", "download", "--resolve", `--destdir=${work}`];
  // Where there are both, `redis` may be older than 7.
  await firstThatWorks(["valkey", "redis"].map((name) => [...download, `${name}.${machine()}`]));
  for (const file of packagesIn(work, ".rpm"))
    await answerOf(["sh", "-c", 'rpm2archive - < "$1" | tar -xzf - -C "$2"', "sh", file, root]);
}

/** The output of the first command that succeeds. If all fail, it throws the first one's error. */
async function firstThatWorks([command = [], ...others]: readonly (readonly string[])[]): Promise<string> {
  try {
    return await answerOf(command, DOWNLOAD);
  } catch (error) {
    if (others.length === 0) throw error;
    return firstThatWorks(others).catch(() => Promise.reject(error));
  }
}

function packagesIn(directory: string, extension: string): string[] {
  return readdirSync(directory)
    .filter((name) => name.endsWith(extension))
    .map((name) => join(directory, name));
}
