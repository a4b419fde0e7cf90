import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { ApiClient } from "../support/api-client.ts";
import { outputOf, type ThrowawayHost } from "../support/throwaway-host.ts";
import { until } from "../support/until.ts";
import type { Build } from "./releases.ts";

const DATA = "/var/lib/mosa-server";

export const NODE = "host";

/** A server and an agent on a throwaway host, each of any build. Only the host can reach them, so curl makes the requests. */
export class HostServer extends ApiClient {
  override url = "http://127.0.0.1:8470";
  #processes: ChildProcess[] = [];

  constructor(readonly host: ThrowawayHost) {
    super();
  }

  /** Replaces the server and the agent, which keep their data. */
  async start({ server, agent }: { server: Build; agent: Build }) {
    for (const child of this.#processes.splice(0).toReversed()) {
      process.kill(-child.pid!, "SIGTERM");
      await once(child, "close");
    }
    await this.#spawn([server.mosa, "server", "--data", DATA], "worker started");
    this.token = (await this.host.read(`${DATA}/admin.token`))!.trim();
    const identity = ["--name", NODE, "--join-token-file", `${DATA}/join.token`];
    await this.#spawn([agent.oneFileAgent, "--server", this.url, ...identity], '"msg":"connected"');
  }

  override async api(method: string, path: string, body?: unknown) {
    const curl = [
      "curl",
      "--silent",
      "--show-error",
      "--fail-with-body",
      "--request",
      method,
      this.url + path,
    ];
    const options = ["--oauth2-bearer", this.token, ...(body === undefined ? [] : ["--json", "@-"])];
    const response = await this.host.run([...curl, ...options], { stdin: JSON.stringify(body) });
    return JSON.parse(outputOf(response, `${method} ${path}`));
  }

  /** Gives the run that the rollout made. */
  async rollOut(revision: string) {
    const { id } = await this.api("POST", "/v1/rollouts", { revision });
    const { nodes } = await until(`rollout ${id} settles`, async () => {
      const rollout = await this.api("GET", `/v1/rollouts/${id}?waitMs=5000`);
      return rollout.settled && rollout;
    });
    return this.ended(nodes[0].run);
  }

  /** The manifests of the standard library that a run used. */
  async libraryOf(run: { id: string }): Promise<string[]> {
    const { library } = await this.api("GET", `/v1/runs/${run.id}/recording`);
    return library.map(({ base64 }) => Buffer.from(base64, "base64").toString());
  }

  async #spawn(args: string[], sign: string) {
    const child = this.host.spawn([process.execPath, ...args]);
    let log = "";
    child.stderr!.on("data", (text) => (log += text));
    this.#processes.push(child);
    await until(`${args[0]} has started`, () => log.includes(sign) || child.exitCode !== null);
    if (child.exitCode !== null) throw new Error(`${args.join(" ")} exited:\n${log}`);
  }
}
