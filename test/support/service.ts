import { type ChildProcess, spawn } from "node:child_process";
import { createServer, type AddressInfo } from "node:net";
import { childEnvironment, MOSA } from "./cli.ts";

/** A long-running process that can be stopped, killed, frozen and started again. */
export class Service {
  /** Both streams, of every start. */
  output = "";
  exited!: Promise<number | null>;
  #child!: ChildProcess;
  #startedAt = 0;

  static mosa(args: string[], env?: Record<string, string>) {
    return new Service(process.execPath, [MOSA, ...args], env);
  }

  constructor(
    readonly program: string,
    public args: string[],
    readonly env: Record<string, string> = {},
  ) {
    this.start();
  }

  get pid() {
    return this.#child.pid!;
  }

  get isRunning() {
    return this.#child.exitCode === null && this.#child.signalCode === null;
  }

  start() {
    this.#startedAt = this.output.length;
    const child = spawn(this.program, this.args, {
      env: childEnvironment(this.env),
      stdio: ["ignore", "pipe", "pipe"],
    });
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding("utf8").on("data", (text) => (this.output += text));
    }
    this.exited = new Promise((resolve) => child.on("exit", resolve));
    this.#child = child;
    return this;
  }

  /** Waits for a pattern in what it has printed since it was last started. */
  async printed(pattern: RegExp) {
    for (;;) {
      const match = pattern.exec(this.output.slice(this.#startedAt));
      if (match) return match;
      if (!this.isRunning)
        throw new Error(`${this.args.join(" ")} exited before printing ${pattern}:\n${this.output}`);
      await new Promise((resolve) => setTimeout(resolve, 15));
    }
  }

  signal(signal: NodeJS.Signals) {
    this.#child.kill(signal);
  }

  stop(signal: NodeJS.Signals = "SIGTERM") {
    this.signal(signal);
    this.signal("SIGCONT");
    return this.exited;
  }
}

export async function freePort() {
  const server = createServer();
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const { port } = server.address() as AddressInfo;
  await new Promise((resolve) => server.close(resolve));
  return port;
}
