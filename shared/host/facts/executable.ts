import { spawn } from "node:child_process";
import { formatDuration } from "../../protocol/duration.ts";
import { UserError } from "../../protocol/errors.ts";
import { baseEnvironment } from "../process/environment.ts";
import { signalGroup } from "../process/identity.ts";

interface Limits {
  readonly timeoutMs: number;
  readonly maxBytes: number;
}

/** What a program prints. Past a limit, it is killed with its children. */
export function outputOf(program: string, { timeoutMs, maxBytes }: Limits): Promise<Uint8Array> {
  const child = spawn(program, {
    env: baseEnvironment(),
    cwd: "/",
    detached: true,
    stdio: ["ignore", "pipe", "pipe"],
  });
  const chunks: Buffer[] = [];
  let size = 0;
  let stderr = "";
  return new Promise((resolve, reject) => {
    const fail = (reason: string): void => {
      clearTimeout(timer);
      if (child.pid !== undefined) signalGroup(child.pid, "SIGKILL");
      child.stdout.destroy();
      child.stderr.destroy();
      child.unref();
      reject(new UserError(reason));
    };
    const timer = setTimeout(() => fail(`it did not finish within ${formatDuration(timeoutMs)}.`), timeoutMs);
    child.stdout.on("data", (chunk: Buffer) => {
      chunks.push(chunk);
      size += chunk.length;
      if (size > maxBytes) fail("it printed too much.");
    });
    child.stderr.on("data", (chunk: Buffer) => (stderr = (stderr + chunk.toString()).slice(-300)));
    child.on("error", (error) => fail(`it did not start: ${error.message}`));
    child.on("close", (code, signal) => {
      clearTimeout(timer);
      if (code === 0) resolve(Buffer.concat(chunks));
      else reject(new UserError(`it ended with ${signal ?? `status ${code}`}. ${stderr}`.trim()));
    });
  });
}
