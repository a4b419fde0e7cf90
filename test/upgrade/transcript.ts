import { join } from "node:path";
import { writeTree } from "../support/files.ts";
import { awaiting } from "../support/steps.ts";
import { until } from "../support/until.ts";
import type { Deployment } from "./deployment.ts";
import type { Build } from "./releases.ts";

/** Ids, times and text for people, of which only the type has to stay. */
const VARYING =
  /^(id|run|rollout|reasonRun|revision|token|key|subject|oldestNode|signature|fingerprint|durationMs|bytes|\w+At|at|reason|message|detail|note|skipped|version|agentVersion)$/;

/** Uses each command of a fleet once, and gives the exit code and the JSON of each. It leaves a rollout paused. */
export async function takeTranscript(server: Deployment, cli: Build) {
  const { directory } = server;
  const transcript: { command: string; code: number | null; json: unknown }[] = [];
  const mosa = async (command: string, operands: string[] = [], stdin?: string) => {
    const { code, stdout, stderr } = await server.mosa(cli, [...command.split(" "), ...operands, "--json"], {
      stdin,
    });
    if (stdout === "") throw new Error(`mosa ${command} of ${cli.name} printed no result: ${stderr}`);
    const json = JSON.parse(stdout.replaceAll(directory, "DIRECTORY"), (key, value) =>
      VARYING.test(key) && typeof value !== "object" ? typeof value : value,
    );
    transcript.push({ command, code, json });
    return JSON.parse(stdout);
  };
  const policy = (name: string, declarations: string) =>
    writeTree(join(directory, name), { "site.ms": `node default {\n${declarations}\n}\n` });
  const file = (content: string) =>
    `file { "${directory}/\${node.name}.conf": content => ${content}, mode => '0640' }`;
  const first = policy("first", file("'first'"));
  const second = policy("second", `${file("secret('password')")} exec { 'echo hello': }`);
  const failing = policy("failing", "exec { 'echo sorry; exit 3': }");
  const blocking = policy(
    "blocking",
    `exec { 'block': command => 'echo started; ${awaiting(`${directory}/go`)}' }`,
  );

  await mosa("node create c --env prod --run-list role[web] --tag web");
  await mosa("node set c nginx.port 8080");
  await mosa("node run-list add c nginx");
  await mosa("node tag add c eu");
  await mosa("node show c");
  await mosa("node download --select name=c --no-runtime", [join(directory, "nodes")]);
  await mosa("node unset c nginx.port");
  await mosa("node upload", [join(directory, "nodes")]);
  await mosa("node delete c --yes");
  await mosa("token create --name ci --role operator --env prod --expires 1d");
  await mosa("token list");
  await mosa("token revoke ci");
  await mosa("secret set password --select name=*", [], "swordfish");
  await mosa("secret rotate-key");
  await mosa("secret list");

  await mosa("preview", [policy("wrong", "exec { $missing: }")]);
  await mosa("preview --live --detailed-exitcode", [first]);
  await mosa("rollout start --yes --health true --before true --after true", [first]);
  const { id: rollout } = await mosa("rollout start --yes", [second]);
  await mosa("run a --dry-run");
  const [{ id: run }] = await mosa("run a");
  await mosa("runs show", [run]);
  await mosa("runs replay", [run]);
  await mosa("runs list --node a");
  await mosa("rollout rollback", [rollout]);
  const { id: halted } = await mosa("rollout start --yes", [failing]);
  await mosa("rollout retry", [halted]);
  await mosa("rollout abort", [halted]);

  const { id: blocked } = JSON.parse(
    await server.cli(cli, ["rollout", "start", blocking, "--yes", "--detach", "--json"]),
  );
  const active = await until(
    "a run is under way",
    async () => (await server.api("GET", "/v1/nodes/a")).queue[0],
  );
  const follower = server.spawn([cli.mosa, "runs", "logs", "--follow", active], server.env);
  await follower.printed(/started/);
  await server.cli(cli, ["runs", "cancel", active]);
  await follower.exited;
  await mosa("rollout status --follow", [blocked]);
  await mosa("runs show", [active]);

  await mosa("rollout start --yes --manual", [first]);
  await mosa("rollout list");
  await mosa("node lock b --reason maintenance");
  await mosa("node status b");
  await mosa("node list");
  await mosa("node unlock b");
  await mosa("schedule create monthly --every 30d --dry-run");
  await mosa("schedule pause monthly");
  await mosa("schedule show monthly");
  await mosa("schedule list");
  await mosa("schedule delete monthly");
  await mosa("secret delete password");
  await mosa("backup", [join(directory, "backup")]);
  await mosa("audit");

  const local = ["--node", "a", "--state", join(directory, "local-state")];
  await mosa("check", [join(directory, "wrong")]);
  await mosa("plan --detailed-exitcode", [policy("local", file("'local'")), ...local]);
  await mosa("apply --detailed-exitcode", [join(directory, "local"), ...local]);
  return transcript;
}
