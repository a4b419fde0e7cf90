import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, UserError } from "../../protocol/errors.ts";
import { HostBusyError } from "../../protocol/host.ts";
import { explained } from "../files/errors.ts";
import { identify, isAlive } from "../process/identity.ts";

const ATTEMPTS = 4;

/**
 * Each contender leaves a file named after its process, then looks for a living rival. Two can never both
 * miss the other, and a file whose process is gone counts for nothing, so no lock is ever stale.
 */
export async function acquireLock(directory: string, boot: string): Promise<() => void> {
  const name = `${process.pid}.${identify(process.pid)?.started}.${boot}`;
  const release = (): void => rmSync(join(directory, name), { force: true });
  for (let attempt = 1; ; attempt++) {
    try {
      writeFileSync(join(directory, name), "", { flag: "wx" });
    } catch (error) {
      throw codeOf(error) === "EEXIST"
        ? heldBy(process.pid)
        : explained(error, `take the lock in ${directory}`);
    }
    const rival = livingRival(directory, name, boot);
    if (rival === undefined) return release;
    release();
    if (attempt === ATTEMPTS) throw heldBy(rival);
    // Two that came at the same moment have both stepped back.
    await sleep(Math.random() * 40);
  }
}

function livingRival(directory: string, own: string, currentBoot: string): number | undefined {
  for (const name of readdirSync(directory)) {
    if (name === own) continue;
    const [pid, started = "", boot] = name.split(".");
    if (boot === currentBoot && isAlive({ pid: Number(pid), started })) return Number(pid);
    rmSync(join(directory, name), { force: true });
  }
  return undefined;
}

function heldBy(pid: number): UserError {
  return new HostBusyError(`Another run is in progress on this machine: process ${pid} holds the lock.`);
}
