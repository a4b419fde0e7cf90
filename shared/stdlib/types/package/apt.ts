import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type BuiltinCall, mustRun } from "../../../host/executor/builtin-call.ts";
import { MINUTE } from "../../../protocol/duration.ts";
import { UserError } from "../../../protocol/errors.ts";
import { indexAge, isIndexFresh, markIndexFetched } from "./apt-index.ts";

const UNATTENDED = {
  DEBIAN_FRONTEND: "noninteractive",
  APT_LISTCHANGES_FRONTEND: "none",
  APT_LISTBUGS_FRONTEND: "none",
  UCF_FORCE_CONFFOLD: "1",
  // Which services restart is for the policy to say.
  NEEDRESTART_SUSPEND: "1",
};

const KEEP_CONFIGURATION = ["--force-confdef", "--force-confold"];

const APT_GET = [
  "apt-get",
  "--yes",
  "--quiet",
  "--option=DPkg::Lock::Timeout=-1",
  "--option=DPkg::Use-Pty=false",
  // Otherwise an unknown name with a dot in it is taken for a regular expression.
  "--option=APT::Cmd::Pattern-Only=true",
  ...KEEP_CONFIGURATION.map((flag) => `--option=DPkg::Options::=${flag}`),
];

const LOCKS = [
  "/var/lib/dpkg/lock-frontend",
  "/var/lib/dpkg/lock",
  "/var/lib/apt/lists/lock",
  "/var/cache/apt/archives/lock",
];

interface AptArguments {
  readonly action: "update" | "install" | "remove" | "purge";
  /** Flags and packages. */
  readonly rest: readonly string[];
}

export async function apt({ action, rest: words }: AptArguments, call: BuiltinCall): Promise<"changed"> {
  await waitForLocks(call);
  if (action === "update") {
    if (await refreshIndex(call)) return "changed";
    throw new UserError("the package index could not be refreshed");
  }
  const passed = words.filter((word) => word !== "--no-start");
  await finishInterruptedWork(call);
  if (action !== "install") await mustRun(call, [...APT_GET, action, ...passed], { env: UNATTENDED });
  else if (words.includes("--no-start"))
    await withoutStartingDaemons((option) => install(call, [option, ...passed]));
  else await install(call, passed);
  return "changed";
}

async function install(call: BuiltinCall, words: readonly string[]): Promise<void> {
  const command = [...APT_GET, "install", "--allow-downgrades", ...words];
  // One dead repository should not keep back the packages of the others, so a failed refresh is not fatal.
  const stale = !isIndexFresh();
  if (stale) await refreshIndex(call);
  let exit = await call.run(command, { env: UNATTENDED });
  // Within the day, a mirror may have gained the package or dropped the version that the index names.
  if (exit !== 0 && !stale && indexAge() > 5 * MINUTE && (await refreshIndex(call))) {
    exit = await call.run(command, { env: UNATTENDED });
  }
  if (exit !== 0) throw new UserError(`apt-get exited with ${exit}`);
}

async function refreshIndex(call: BuiltinCall): Promise<boolean> {
  const exit = await call.run(["apt-get", "--quiet", "--option=APT::Update::Error-Mode=any", "update"], {
    env: UNATTENDED,
  });
  if (exit === 0) markIndexFetched();
  return exit === 0;
}

/** After a crash in the middle of an installation, apt refuses all work until this is done. */
async function finishInterruptedWork(call: BuiltinCall): Promise<void> {
  if (!readdirSync("/var/lib/dpkg/updates").some((name) => /^\d+$/.test(name))) return;
  await call.run(["dpkg", ...KEEP_CONFIGURATION, "--configure", "--pending"], { env: UNATTENDED });
}

/** apt itself waits only for dpkg's lock, not for those of its index and its cache. */
async function waitForLocks(call: BuiltinCall): Promise<void> {
  if (!isLocked()) return;
  call.print("Waiting for another package manager to finish\n");
  while (isLocked()) await sleep(250, undefined, { signal: call.signal });
}

function isLocked(): boolean {
  const held = readFileSync("/proc/locks", "utf8");
  return LOCKS.some((path) => {
    const inode = statSync(path, { bigint: true, throwIfNoEntry: false })?.ino;
    return inode !== undefined && new RegExp(`POSIX .*:${inode} 0 EOF`).test(held);
  });
}

/**
 * Packages start their daemons through two helpers, which they find on the PATH that apt gives them.
 * Replacements there affect this installation alone, whereas a policy-rc.d would outlive a crash.
 */
async function withoutStartingDaemons(work: (aptOption: string) => Promise<void>): Promise<void> {
  // Not in /tmp, which is often mounted noexec.
  const directory = mkdtempSync("/var/lib/apt/mosa-");
  try {
    for (const helper of ["invoke-rc.d", "deb-systemd-invoke"]) {
      writeFileSync(join(directory, helper), '#!/bin/sh\ncase " $* " in *" status "*) exit 4 ;; esac\n', {
        mode: 0o755,
      });
    }
    await work(`--option=DPkg::Path=${directory}:/usr/sbin:/usr/bin:/sbin:/bin`);
  } finally {
    rmSync(directory, { recursive: true });
  }
}
