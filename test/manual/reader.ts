import { expect } from "vitest";
import { MOSA } from "../support/cli.ts";
import type { ThrowawayHost } from "../support/throwaway-host.ts";
import { blocksOf } from "./pages.ts";

/** All that differs between an example and what is run. */
const SUBSTITUTIONS: [RegExp, string][] = [
  [/\bRUN\b/g, '"$(mosa runs list --node web-1 --json | jq -r ".[0].id")"'],
  [/--bake 2m/g, "--bake 300ms"],
  [/sleep 5/g, "sleep 0"],
  // A service is left running, as if in another terminal.
  [/^mosa (server|agent) .*/gm, "leave_running $&"],
];

/** What two runs of an example need not print alike. */
const VARYING = /\d{4}-\d\d-\d\dT[\d:]+Z|^The snapshots are .*/gm;

const LEAVE_RUNNING = `leave_running() {
  local log=$(mktemp)
  "$@" < /dev/null > "$log" 2>&1 &
  until grep -qE '"msg":"(worker started|connected)"' "$log"; do
    kill -0 $! || { cat "$log" >&2; return 1; }
    sleep 0.05
  done
}`;

/** Someone at a root shell, who types what the manual shows. */
export class Reader {
  env: Record<string, string> = {};

  constructor(readonly host: ThrowawayHost) {}

  /** Gives the host the `mosa` command, and the name that the manual uses for a server. */
  static async at(host: ThrowawayHost) {
    await host.sh(`echo '127.0.0.1 mosa.example.com' >> /etc/hosts
      rm -f /usr/local/bin/mosa
      printf '#!/bin/sh\\nexec "${process.execPath}" "${MOSA}" "$@"\\n' > /usr/local/bin/mosa
      chmod +x /usr/local/bin/mosa
      mkdir -p /root/manual`);
    return new Reader(host);
  }

  /** Any command that fails ends the script. */
  type(script: string) {
    const typed = SUBSTITUTIONS.reduce((text, [from, to]) => text.replace(from, to), script);
    const command = ["bash", "-eo", "pipefail", "-c", `${LEAVE_RUNNING}\n${typed}`];
    return this.host.run(command, { cwd: "/root/manual", env: this.env });
  }

  async prepare(script: string) {
    const { code, stdout, stderr } = await this.type(script);
    expect(code, script + stdout + stderr).toBe(0);
    return stdout;
  }

  /** Each block must succeed, unless the output shown has an error, and must print that output. */
  async follow(page: string, setups: Record<string, () => Promise<unknown>> = {}) {
    const blocks = blocksOf(page, "sh");
    expect(blocks).not.toEqual([]);
    for (const { body, output = "" } of blocks) {
      await Object.entries(setups).find(([beginning]) => body.startsWith(beginning))?.[1]();
      const { code, stdout, stderr } = await this.type(body);
      expect(code, body + stdout + stderr).toBe(output.includes("error[") ? 1 : 0);
      expect(stdout.replace(VARYING, "…"), body).toContain(output.replace(VARYING, "…"));
    }
  }
}
