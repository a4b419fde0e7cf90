import { createReadStream } from "node:fs";
import { basename } from "node:path";
import { AGENT_FILE_PATH, INSTALL_SCRIPT_PATH } from "../../../shared/protocol/agent-download.ts";
import type { App } from "../http/app.ts";

const DOWNLOADS = [
  { path: INSTALL_SCRIPT_PATH, type: "text/x-shellscript", summary: "The script that installs the agent" },
  { path: AGENT_FILE_PATH, type: "text/javascript", summary: "The agent, as one file" },
] as const;

/** Public: both are the same for every fleet, and a new node sends no token before it has checked the server. */
export function installerRoutes(app: App): void {
  for (const { path, type, summary } of DOWNLOADS) {
    const file = new URL(`../agent/${basename(path)}`, import.meta.url);
    app.get(path, { config: { access: "public" }, schema: { summary } }, (_, reply) =>
      reply.type(`${type}; charset=utf-8`).header("cache-control", "no-cache").send(createReadStream(file)),
    );
  }
}
