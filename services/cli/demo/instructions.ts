import { writeFileSync } from "node:fs";
import { shellQuote } from "../../../shared/host/process/command.ts";
import { painterFor, printResult } from "../support/output.ts";
import { appUrl, type DemoFleet, MOSA } from "./fleet.ts";
import type { Sandbox } from "./sandbox.ts";

/** Prints how to use the fleet from another terminal, where `mosa` may not be on the PATH. */
export function printInstructions(sandbox: Sandbox, { client, nodes }: DemoFleet): void {
  const { url, token } = client.endpoint;
  const settings = sandbox.path("env.sh");
  const script = [
    `export MOSA_URL=${url} MOSA_TOKEN=${token}`,
    `mosa() { ${MOSA.map(shellQuote).join(" ")} "$@"; }`,
    `cd ${shellQuote(sandbox.directory)}`,
  ];
  writeFileSync(settings, `${script.join("\n")}\n`, { mode: 0o600 });

  const paint = painterFor(process.stdout);
  printResult(`
${paint("bold", "The fleet is yours until Ctrl-C.")} Its dashboard:

  ${paint("cyan", `${url}/ui/#token=${token}`)}

Try these in another terminal:

  . ${shellQuote(settings)}
  mosa node list
  mosa node set web-1 app.greeting Howdy && mosa run web-1 && curl ${nodes.map(appUrl)[0]}
  echo '{}' > nodes/web-2/app/config.json && mosa run web-2 --dry-run
  sed -i s/Hello/Welcome/ policy/site.ms && mosa preview policy
  mosa rollout start policy`);
}
