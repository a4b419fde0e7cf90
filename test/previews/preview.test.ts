import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Fleet } from "../support/fleet.ts";
import { until } from "../support/until.ts";

const NODES = ["cache-1", "db-1", "web-1", "web-2"];

let fleet: Fleet;
let root: string;

function site({ web = "", db = "", cache = "file { \"$dir/cache.conf\": content => '64', }" } = {}) {
  const dir = `$dir = "${root}/\${node.name}"`;
  return `class base {
  ${dir}
  file { $dir: ensure => 'directory', }
  file { "$dir/motd": source => 'motd', }
}
node 'web-*' { ${dir} include 'base' ${web} }
node 'db-*' { ${dir} include 'base' ${db} }
node 'cache-*' { ${dir} include 'base' ${cache} }
`;
}

function policy(roles: Parameters<typeof site>[0] = {}, motd = "welcome\n") {
  return { "site.ms": site(roles), motd };
}

async function preview(files: Record<string, string>, ...args: string[]) {
  const { code, stdout, stderr } = await fleet.mosa(["preview", fleet.policy(files), "--json", ...args]);
  if (stdout === "") throw new Error(stderr);
  return { code, ...JSON.parse(stdout) };
}

async function converge(files: Record<string, string>) {
  const revision = await fleet.push(files);
  const { id } = await fleet.api("POST", "/v1/rollouts", { revision, canary: 0, batch: "100%" });
  await until(
    "the rollout is done",
    async () => (await fleet.api("GET", `/v1/rollouts/${id}?waitMs=5000`)).state === "done",
  );
  const { items } = await fleet.api("GET", `/v1/runs?rollout=${id}`);
  expect(items).toHaveLength(NODES.length);
  return Promise.all(items.map((run) => fleet.ended(run.id)));
}

beforeAll(async () => {
  fleet = await Fleet.start({ agents: NODES });
  root = join(fleet.directory, "hosts");
  mkdirSync(root);
});
afterAll(() => fleet.stop());

describe("with the agents connected", () => {
  test("a guard that was never observed may change", async () => {
    const view = await preview(policy(), "--detailed-exitcode");
    expect(view).toMatchObject({ code: 2, tally: { "may-change": 4, changed: 0 } });
    expect(view.groups.map((group) => group.nodes)).toEqual([["db-1", "web-1", "web-2"], ["cache-1"]]);
    expect(view.groups[0].steps).toMatchObject([
      { name: `file ${root}/\${node.name}`, when: "recheck", unobserved: true },
      { name: `file ${root}/\${node.name}/motd`, when: "recheck", unobserved: true },
    ]);
    expect((await fleet.api("GET", "/v1/runs")).items).toEqual([]);
  });

  test("a live preview's changes are those that a rollout of three roles then makes", async () => {
    await converge(policy());
    writeFileSync(join(root, "web-2/motd"), "drifted");
    writeFileSync(join(root, "db-1/ready"), "");
    const next = policy({
      web: `file { "$dir/site.conf": content => "server \${node.name};", notify => exec['reload'], }
        exec { 'reload': command => 'true', refresh_only => true, }`,
      db: `exec { 'init': command => "touch $dir/ready", unless => "test -e $dir/ready", }
        exec { 'load': command => "touch $dir/loaded", unless => "test -e $dir/loaded", }`,
    });
    const view = await preview(next, "--live");
    expect(view).toMatchObject({ code: 0, unobserved: [], tally: { changed: 3, unchanged: 1 } });
    expect(existsSync(join(root, "db-1/loaded"))).toBe(false);

    for (const run of await converge(next)) {
      const { steps } = view.groups.find((group) => group.nodes.includes(run.node));
      const foreseen = steps.filter((step) => step.when !== "recheck").map((step) => step.name);
      const made = run.steps.filter((step) => step.state === "changed").map((step) => step.name);
      expect(made.sort()).toEqual(foreseen.sort());
    }
    await converge(policy());
  });

  test("a live preview says which nodes it could not observe, and falls back on their snapshots", async () => {
    await fleet.agents.get("db-1")!.stop();
    fleet.agents.get("cache-1")!.signal("SIGSTOP");
    const view = await preview(policy({}, "new\n"), "--live", "--timeout", "1s", "--exclude", "web-*");
    fleet.agents.get("cache-1")!.signal("SIGCONT");
    expect(view.tally.changed).toBe(2);
    expect(view.unobserved).toHaveLength(2);
    expect(view.unobserved).toContainEqual({ reason: "Its agent is not connected.", nodes: ["db-1"] });
    expect(view.unobserved).toContainEqual({ reason: expect.stringContaining("1s"), nodes: ["cache-1"] });
  });
});

describe("with every agent stopped", () => {
  beforeAll(() => Promise.all([...fleet.agents.values()].map((agent) => agent.stop())));

  test("the policy just rolled out shows nothing", async () => {
    const { code, stdout } = await fleet.mosa(["preview", fleet.policy(policy()), "--detailed-exitcode"]);
    expect(stdout).toContain("4 nodes: no changes  (cache-1, db-1, web-1, web-2)");
    expect(stdout).toMatch(/The snapshots are .* old/);
    expect(code).toBe(0);
  });

  test("an edited file's change and a role's error are found", async () => {
    const broken = policy({ db: "file { '/x': mode => $nonesuch, }" }, "goodbye\n");
    const { code, stdout } = await fleet.mosa(["preview", fleet.policy(broken)]);
    expect(stdout).toContain("1 node: error at site.ms:7  (db-1)");
    expect(stdout).toContain("3 nodes: 1 change  (cache-1, web-1, web-2)");
    expect(stdout).toContain(`~ file['${root}/\${node.name}/motd']  site.ms:4:3`);
    expect(stdout).toContain("Preview of 4 nodes in _default: 3 to change, 1 with an error.");
    expect(code).toBe(1);
  });

  test("what the new policy drops is listed", async () => {
    const view = await preview(policy({ cache: "" }), "--select", "name=cache-*");
    expect(view.groups).toMatchObject([
      { outcome: "unchanged", steps: [], unmanaged: [`file['${root}/cache-1/cache.conf']`] },
    ]);
  });

  test("nodes with equal changes in different order are one group, with a signature for each place", async () => {
    const view = await preview(
      policy({ web: "exec { 'one': } exec { 'two': }", db: "exec { 'two': } exec { 'one': }" }),
    );
    expect(view.groups.map((group) => group.nodes)).toEqual([["db-1", "web-1", "web-2"], ["cache-1"]]);
    const [cache, db, web1, web2] = (await fleet.api("GET", `/v1/previews/${view.id}/nodes`)).items;
    expect(cache.signature).toBeNull();
    expect(web1.signature).toBe(web2.signature);
    expect(web1.signature).not.toBe(db.signature);
  });

  test("Markdown keeps a policy's text inside its block", async () => {
    const files = fleet.policy(policy({ web: "exec { 'echo ```\n# <b>': }" }));
    const { stdout } = await fleet.mosa(["preview", files, "--format", "markdown"]);
    expect(stdout).toContain("## Preview of 4 nodes in \\_default");
    expect(stdout).toMatch(/### 2 nodes: 1 change\n\nweb-1, web-2\n\n````diff\n(.*```\\n# <b>.*\n)+````\n/);
  });

  test.each([
    [["--select", "name=mail-*"], "The selector 'name=mail-*' matches no node in the environment '_default'"],
    [["--env", "prod"], "There is no node in the environment 'prod'"],
    [["--exclude", "wbe-1"], "The exclusion 'name=wbe-1' matches no node"],
    [["--exclude", "web-*,db-1", "--exclude", "name=cache-1"], "Every selected node is excluded"],
  ])("%j is an error", async (args, message) => {
    const { code, stderr } = await fleet.mosa(["preview", fleet.policy(policy()), ...args]);
    expect(stderr).toContain(message);
    expect(code).toBe(1);
  });
});
