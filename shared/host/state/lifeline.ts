import { closeSync, constants, openSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { codeOf } from "../../protocol/errors.ts";
import { ifExists } from "../files/errors.ts";
import { baseEnvironment } from "../process/environment.ts";

// A lifeline is a FIFO that a process holds open. The kernel closes it when the process ends, and it can be asked from
// any container, where a process id would mean nothing. A socket would do too, but loading Node's module for those
// takes a fifth of a short run.

/**
 * Puts a lifeline of this process at a path, and returns the function that takes it away. Only a program can make a
 * FIFO, so it rests at `spare` between uses.
 */
export async function holdLifeline(path: string, spare: string): Promise<() => void> {
  if (!moved(spare, path) && !(await madeFifo(path))) {
    // Some shared file systems hold no FIFOs.
    writeFileSync(path, "", { flag: "wx" });
    return () => rmSync(path, { force: true });
  }
  let descriptor = ifExists(() => openSync(path, constants.O_RDONLY | constants.O_NONBLOCK));
  return () => {
    if (descriptor !== undefined) closeSync(descriptor);
    descriptor = undefined;
    moved(path, spare);
  };
}

/** Whether a process holds a FIFO open, even one that is frozen. */
export function isHeld(path: string): boolean {
  try {
    closeSync(openSync(path, constants.O_WRONLY | constants.O_NONBLOCK));
    return true;
  } catch (error) {
    if (codeOf(error) === "ENXIO" || codeOf(error) === "ENOENT") return false;
    throw error;
  }
}

function moved(from: string, to: string): boolean {
  try {
    renameSync(from, to);
    return true;
  } catch (error) {
    if (codeOf(error) === "ENOENT") return false;
    throw error;
  }
}

/** Whoever may enter its directory must be able to use it, even in a container with other users. */
async function madeFifo(path: string): Promise<boolean> {
  const { spawnSync } = await import("node:child_process");
  return (
    spawnSync("mkfifo", ["-m", "666", "--", path], { env: baseEnvironment(), stdio: "ignore" }).status === 0
  );
}
