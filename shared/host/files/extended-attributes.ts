import { once } from "node:events";
import { mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { MINUTE } from "../../protocol/duration.ts";
import { messageOf, UserError } from "../../protocol/errors.ts";
import { findProgram } from "../process/environment.ts";
import type { Handle } from "./handle.ts";

/** Two open files. */
interface Pair {
  readonly from: number;
  readonly to: number;
}

/** Each pair is two more descriptors while the process starts. */
const MAX_PAIRS = 100;
/** It follows the three standard streams. */
const FIRST_INHERITED = 3;
/** An ACL counts as part of the mode, and an SELinux label is an extended attribute. */
const FLAGS = ["--attributes-only", "--preserve=mode,xattr"];
/** A cp that cannot do it, such as BusyBox's. */
const UNABLE = /unrecognized option|without xattr support/;
/** The file system has no such attribute, or gives all its files the same one. */
const NOTHING_TO_KEEP = /: (Operation not supported|Not supported)$/;

/**
 * Copies a file's mode, ACL and extended attributes to another. Node has no call for these, so cp does it. The copies
 * that are asked for in one iteration of the event loop share a process.
 */
export class AttributeCopier {
  private batch: { readonly pairs: Pair[]; readonly copied: Promise<boolean> } | undefined;

  async copy({ descriptor: from, path }: Handle, to: number): Promise<void> {
    if (this.batch === undefined || this.batch.pairs.length === MAX_PAIRS) {
      const pairs: Pair[] = [];
      this.batch = { pairs, copied: yieldToEventLoop().then(() => this.copyTogether(pairs)) };
    }
    this.batch.pairs.push({ from, to });
    if (await this.batch.copied) return;
    await runCp([inherited(0), inherited(1)], [from, to]).catch((error: unknown) => {
      throw new UserError(`cannot keep the ACL and extended attributes of ${path}: ${messageOf(error)}`);
    });
  }

  /** Says whether it worked. If not, each pair is copied alone, and gets its own error. */
  private async copyTogether(pairs: readonly Pair[]): Promise<boolean> {
    this.batch = undefined;
    if (pairs.length === 1) return false;
    let targets: string | undefined;
    try {
      // cp takes several files only into a directory, where it writes through a link of each one's name.
      targets = mkdtempSync(join(tmpdir(), "mosa-"));
      for (const at of pairs.keys())
        symlinkSync(inherited(2 * at + 1), join(targets, String(FIRST_INHERITED + 2 * at)));
      const sources = pairs.map((_, at) => inherited(2 * at));
      await runCp(
        [...sources, targets],
        pairs.flatMap(({ from, to }) => [from, to]),
      );
      return true;
    } catch {
      return false;
    } finally {
      if (targets !== undefined) rmSync(targets, { recursive: true, force: true });
    }
  }
}

/** A child's path for one of the descriptors that it is given. */
function inherited(index: number): string {
  return `/proc/self/fd/${FIRST_INHERITED + index}`;
}

async function runCp(operands: readonly string[], descriptors: readonly number[]): Promise<void> {
  const cp = findProgram("cp");
  if (cp === undefined) return;
  const { spawn } = await import("node:child_process");
  const child = spawn(cp, [...FLAGS, ...operands], {
    stdio: ["ignore", "ignore", "pipe", ...descriptors],
    env: { LC_ALL: "C" },
    cwd: "/",
    timeout: MINUTE,
    killSignal: "SIGKILL",
  });
  let stderr = "";
  child.stderr?.on("data", (chunk: Buffer) => (stderr += chunk.toString()));
  await once(child, "close");
  if (child.exitCode === 0 || UNABLE.test(stderr)) return;
  const problem = stderr
    .trim()
    .split("\n")
    .find((line) => !NOTHING_TO_KEEP.test(line));
  if (problem === undefined) return;
  throw new UserError(problem.replace(/ (for|of) '\/proc\/self\/fd\/\d+'/, "") || "cp did not finish");
}
