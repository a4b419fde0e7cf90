import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { writeTree } from "../support/files.ts";
import { statesOf } from "../support/steps.ts";
import { until } from "../support/until.ts";
import { Deployment } from "./deployment.ts";
import { Environment } from "./environment.ts";
import { RELEASES, TODAY } from "./releases.ts";

/** A file that notifies a reload, which fails until the test writes the file `mended`. */
function failingRefresh(env: Environment) {
  return `
    file { '${env.path("conf")}': content => 'new', notify => exec['reload'] }
    exec { 'reload': command => 'test -e ${env.path("mended")} && echo reload >> ${env.path("log")}', refresh_only => true }`;
}

for (const release of RELEASES) {
  describe(`today's build on the state of ${release.name}`, () => {
    let server: Deployment;

    beforeAll(async () => {
      server = await Deployment.create("server");
      await server.startServer(TODAY);
    });

    afterAll(() => server.stop());

    test("the agent stays enrolled, and makes a pending refresh once", async () => {
      const env = new Environment("refresh", server, release);
      const node = await env.addNode("a");
      await env.rollOut(env.policy("v1", failingRefresh(env)), {}, "halted");
      await env.stopAgent(node);
      env.write("mended");
      await env.startAgent(node, [TODAY.mosa, "agent"]);
      expect(statesOf(await server.run(node))).toEqual({ reload: "changed" });
      expect([(await server.run(node)).state, env.log]).toEqual(["unchanged", ["reload"]]);
    });

    test("the agent keeps a pending reboot for a run that allows it", async () => {
      const env = new Environment("reboot", server, release);
      const node = await env.addNode("a");
      env.write("kernel", "new");
      // It only stands for a reboot: it logs its start, and fails.
      await env.rollOut(`node default {
        file { '${env.path("kernel")}': content => 'new', notify => exec['reboot'] }
        exec { 'reboot': command => 'echo reboot >> ${env.path("log")}; false', reboot => true, refresh_only => true }
      }`);
      env.write("kernel", "old");
      await server.run(node);
      await env.stopAgent(node);
      await env.startAgent(node, [TODAY.oneFileAgent]);
      expect([statesOf(await server.run(node)), env.log]).toEqual([{ reboot: "skipped" }, []]);
      await server.run(node, { allowReboot: true });
      expect(env.log).toEqual(["reboot"]);
    });

    test("the agent reports a stage that its predecessor began, and repeats none of its steps", async () => {
      const env = new Environment("journal", server, release);
      const node = await env.addNode("a");
      const first = `exec { 'first': command => 'echo first >> ${env.path("log")}' }`;
      const id = await env.startRollout(`node default { ${first} ${env.blockingExec} }`);
      await until("the second step starts", () => env.log.length === 2);
      await env.stopAgent(node, "SIGKILL");
      await env.startAgent(node, [TODAY.oneFileAgent]);
      env.write("go");
      const { nodes } = await env.settles(id, "done");
      expect(statesOf(await server.ended(nodes[0].run))).toEqual({ first: "changed", block: "changed" });
      expect(env.log).toEqual(["first", `step ${node}`]);
    });

    test("the agent's metrics still describe its last run", async () => {
      const env = new Environment("metrics", server, release);
      const writing = (file: string) => ["--metrics-textfile", env.path(file)];
      const lastRun = (file: string) => env.read(file)?.match(/^mosa_agent_last_run.*/gm) ?? [];
      const node = await env.addNode("a", [release.oneFileAgent, ...writing("before.prom")]);
      await env.rollOut(env.policy("v1"));
      await until("the run is in the metrics", () => lastRun("before.prom").length > 0);
      await env.stopAgent(node);
      await env.startAgent(node, [TODAY.oneFileAgent, ...writing("after.prom")]);
      await until("the metrics are written", () => env.read("after.prom"));
      expect(lastRun("after.prom")).toEqual(expect.arrayContaining(lastRun("before.prom")));
    });

    test("the agent is named for keeping no ledger, and once upgraded prunes only what it has made since", async () => {
      const env = new Environment("ledger", server, release);
      const node = await env.addNode("a");
      const policy = (...names: string[]) => ({
        "mosa.yaml": "name: site\nprune: true\n",
        "site.ms": env.policy(
          "v1",
          names.map((name) => `file { '${env.path(name)}': content => 'x' }`).join("\n"),
        ),
      });
      await env.rollOut(policy("old", "older"));
      const directory = writeTree(env.path("policy"), policy("old"));
      const text = await server.cli(TODAY, ["preview", directory, "--env", env.name]);
      expect(text).toMatch(/No longer managed, and left as it is:\n.*older[^]*keep no ledger.*: ledger-a\./);
      await env.rollOut(policy("old"));
      const { notUndone } = await env.act(
        await env.rollOut(policy("old", "added")),
        "rollback",
        "rolled_back",
      );
      expect(notUndone).toMatchObject([{ nodes: [node], declarations: [`file['${env.path("added")}']`] }]);

      await env.stopAgent(node);
      await env.startAgent(node, [TODAY.oneFileAgent]);
      await env.rollOut(policy("old", "new"));
      const { withoutLedger, groups } = await env.previewDone(await env.startPreview(policy()));
      expect([withoutLedger, groups[0].unmanaged]).toEqual([[], [`file['${env.path("old")}']`]]);
      await env.rollOut(policy());
      expect(["older", "old", "added", "new"].filter((name) => env.read(name))).toEqual([
        "older",
        "old",
        "added",
      ]);
    });

    test("mosa apply makes a pending refresh once", async () => {
      const env = new Environment("local", server, release);
      const policy = writeTree(env.path("policy"), { "site.ms": `node default { ${failingRefresh(env)} }` });
      const apply = ["apply", policy, "--state", env.path("state")];
      expect((await server.mosa(release, apply)).code).toBe(1);
      env.write("mended");
      for (let count = 0; count < 2; count++) await server.cli(TODAY, apply);
      expect(env.log).toEqual(["reload"]);
    });
  });

  test(`the authority, the saved login and the agent's fingerprint of ${release.name} go on working`, async () => {
    const server = await Deployment.create("server");
    onTestFinished(() => server.stop());
    server.url = server.url.replace("http:", "https:");
    const saved = { env: { XDG_CONFIG_HOME: join(server.directory, "config") } };
    const policy = writeTree(join(server.directory, "policy"), {
      "site.ms": "node default { exec { 'true': } }",
    });
    await server.startServer(release, ["--tls"]);
    await server.cli(release, ["login", server.url, "--token-file", join(server.data, "admin.token")], saved);
    await (await server.startAgent([release.oneFileAgent], "pinned")).stop();
    await server.stopServer();

    await server.startServer(TODAY, ["--tls"]);
    // The join token also carries the fingerprint, which the agent must now take from its state.
    await server.startAgent([TODAY.oneFileAgent], "pinned", join(server.directory, "no-token"));
    const rollout = await server.cli(TODAY, ["rollout", "start", policy, "--yes", "--json"], saved);
    expect(JSON.parse(rollout).counts.changed).toBe(1);
  });
}
