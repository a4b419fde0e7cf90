import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { forNode } from "./bundles.mjs";
import { noticesFor } from "./notices.mjs";

/** Writes the agent as one file, and the install script that checks that file's hash. */
export async function buildAgent() {
  const built = await build({
    ...forNode,
    entryPoints: ["services/cli/agent-main.ts"],
    // An agent needs the types' probes and builtins, and never their manifests.
    loader: { ".ms": "empty" },
    write: false,
    metafile: true,
  });
  const agent = `${built.outputFiles[0].text}\n${noticesFor([built]).replace(/^(?=.)/gm, "// ")}`;
  const parts = {
    AGENT_SHA256: createHash("sha256").update(agent).digest("hex"),
    SYSTEMD_UNIT: readFileSync("infra/systemd/mosa-agent.service", "utf8").trimEnd(),
    INIT_SCRIPT: readFileSync("infra/agent/init-script.sh", "utf8").trimEnd(),
  };
  const script = readFileSync("infra/agent/install.sh", "utf8").replace(
    /@([A-Z\d_]+)@/g,
    (_, name) => parts[name],
  );
  mkdirSync("dist/agent", { recursive: true });
  writeFileSync("dist/agent/mosa-agent.mjs", agent);
  writeFileSync("dist/agent/install.sh", script);
}
