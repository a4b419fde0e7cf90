import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { childEnvironment, MOSA, mosa } from "../support/cli.ts";
import { writeTree } from "../support/files.ts";
import { until } from "../support/until.ts";
import { awaiting, Sandbox, states } from "./harness.ts";

const SITE = `file { '@/conf': content => "a\\r\\nb\\n", notify => exec['reload'] }
exec { 'reload': command => ['echo', 'reloaded it'], refresh_only => true }
file { '@/junk': ensure => 'absent', depends => file['@/conf'] }
file { '@/old': ensure => 'absent' }
file { '@/new': ensure => 'directory', mode => '0750' }`;

const site = () => new Sandbox({ conf: "a\nb\n", old: "" }).declare(SITE);

function start(box: Sandbox, ...flags: string[]) {
  const child = spawn(process.execPath, [MOSA, ...box.arguments("apply", ...flags)], {
    env: childEnvironment(),
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const output = { stdout: "", stderr: "" };
  child.stdout.on("data", (text) => (output.stdout += text));
  child.stderr.on("data", (text) => (output.stderr += text));
  return { child, output, closed: once(child, "close") };
}

describe("plan", () => {
  test("shows each change, what is certain apart from what is not, and writes nothing", async () => {
    const box = site();
    const { code, stdout } = await box.run("plan", ["--diff", "--detailed-exitcode"]);
    expect(stdout).toMatchInlineSnapshot(`
      "Stage 1
        ~ file['@/conf']  site.ms:2:1
            content: sha256:911169ddaaf1 → sha256:8f020bc0a240
            --- @/conf
            +++ @/conf
            @@ -1,2 +1,2 @@
            -a
            +a\\r
             b
        - file['@/old']  site.ms:5:1
            type: file → absent
        + file['@/new']  site.ms:6:1
            type: absent → directory
            mode: (none) → 0750

      Stage 2
        ↻ exec['reload']  site.ms:3:1  (refresh: runs if an earlier step makes its change)
            $ echo "reloaded it"
        ? file['@/junk']  site.ms:4:1  (recheck: its guard decides when it is reached)

      Plan for box: 3 to change, 1 to recheck, 1 to refresh, in 2 stages.
      "
    `);
    expect([code, box.list(), box.read("conf"), existsSync(box.state)]).toEqual([
      2,
      ["conf", "old"],
      "a\nb\n",
      false,
    ]);
  });

  test("shows a builtin that the policy runs itself", async () => {
    const box = new Sandbox().declare("exec { 'tidy': command => ['mosa:remove', '@/old', 'force=true'] }");
    expect((await box.run("plan")).stdout).toContain("$ mosa:remove @/old force=true");
  });

  test("gives its stages as JSON", async () => {
    const { node, stages } = await site().json("plan");
    expect(node).toBe("box");
    expect(stages.map(({ steps }) => steps.map(({ when }) => when))).toEqual([
      ["always", "always", "always"],
      ["refresh", "recheck"],
    ]);
  });

  test("draws its stages, with names as text", async () => {
    const box = new Sandbox().declare(
      `exec { ['a "1"', 'b<i>']: } exec { 'c': depends => exec['a "1"', 'b<i>'], unless => 'true' }`,
    );
    expect((await box.run("plan", ["--graph"])).stdout).toMatchInlineSnapshot(`
      "flowchart TD
        classDef conditional stroke-dasharray: 4 3
        subgraph stage1 ["Stage 1"]
          s1["a #34;1#34;"]
          s2["b#60;i#62;"]
        end
        subgraph stage2 ["Stage 2"]
          s3["c"]:::conditional
        end
        s1 --> s3
        s2 --> s3
      "
    `);
    expect((await box.run("plan", ["--graph", "png"])).stderr).toContain("mermaid or dot");
    expect((await box.run("plan", ["--graph", "dot"])).stdout).toMatchInlineSnapshot(`
      "digraph plan {
        node [shape=box];
        subgraph cluster_1 {
          label="Stage 1";
          s1 [label="a \\"1\\""];
          s2 [label="b<i>"];
        }
        subgraph cluster_2 {
          label="Stage 2";
          s3 [label="c", style=dashed];
        }
        s1 -> s3;
        s2 -> s3;
      }
      "
    `);
  });

  test("takes a guard that cannot start for a recheck, which fails when it is reached", async () => {
    const box = new Sandbox().declare(`exec { 'true': unless => ['no-such-program'] }`);
    expect((await box.json("plan")).stages).toMatchObject([{ steps: [{ when: "recheck" }] }]);
    expect(await box.apply()).toMatchObject([
      { state: "failed", reason: expect.stringContaining("no such program") },
    ]);
  });

  test("reads facts, configuration and classes from its flags, and answers nodes() with this node", async () => {
    const box = new Sandbox().declare("", {
      "web.ms": `class web($port = 80) {
        $peers = nodes('tag=edge', ['rack'])
        exec { "\${facts.rack} $port \${to_json($facts.classes)} \${peers[0].name} \${peers[0].facts.rack} \${length(nodes('tag=db', [], 0))}": }
      }`,
    });
    writeTree(box.home, {
      "facts.json": Buffer.from('\ufeff{"rack": "b4", "classes": ["linux"]}', "utf16le"),
      "node.yaml": "run_list: [web]\r\nnormal: {tags: [edge], web: {port: 8080}}",
    });
    const { stages } = await box.json(
      "plan",
      "--facts",
      `${box.home}/facts.json`,
      "--config",
      `${box.home}/node.yaml`,
      "-D",
      "blue",
    );
    expect(stages[0].steps[0].name).toBe('b4 8080 ["blue","linux"] box b4 0');
  });

  test.each([
    ["--facts", "missing.json", "cannot read the facts file @/missing.json: no such file or directory"],
    ["--facts", "broken.json", "@/broken.json:2:"],
    ["--config", "odd.yaml", "Invalid key runlist"],
  ])("names what is wrong with %s %s", async (flag, file, words) => {
    const box = new Sandbox({ "broken.json": '{\n"a": 1,}', "odd.yaml": "runlist: []" }).declare("");
    expect(await box.run("plan", [flag, box.path(file)])).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringContaining(words),
    });
  });
});

describe("apply", () => {
  test("reports what it did, and a second changes nothing", async () => {
    const box = site();
    const first = await box.run("apply", ["--detailed-exitcode"]);
    expect(first.stdout.replace(/ {2}\([\d.]+s\)/g, "")).toMatchInlineSnapshot(`
      "~ file['@/conf']  site.ms:2:1
          content: sha256:911169ddaaf1 → sha256:8f020bc0a240
      - file['@/old']  site.ms:5:1
          type: file → absent
      + file['@/new']  site.ms:6:1
          type: absent → directory
          mode: (none) → 0750
      ~ exec['reload']  site.ms:3:1
          │ reloaded it

      Applied to box: 4 changed, 1 unchanged.
      "
    `);
    expect(first.code).toBe(2);
    expect(await box.run("apply", ["--detailed-exitcode"])).toEqual({
      code: 0,
      stdout: "No changes. box is as the policy describes it.\n",
      stderr: "",
    });
  });

  test("skips what follows a failure, and the next run makes the restart that is pending", async () => {
    const box = new Sandbox().declare(`
      file { '@/conf': content => 'x', notify => exec['restart'] }
      exec { 'migrate': command => 'test -e @/mended', depends => file['@/conf'], before => exec['restart'] }
      exec { 'restart': command => 'echo >> @/restarts', refresh_only => true }
      file { '@/independent': }`);
    const failed = await box.run("apply", ["--json", "--detailed-exitcode"]);
    expect(failed.code).toBe(1);
    expect(JSON.parse(failed.stdout)).toMatchObject({
      id: expect.any(String),
      node: "box",
      state: "failed",
      steps: [
        { state: "changed" },
        { state: "changed" },
        { name: "migrate", state: "failed", exit: 1, output: "", stage: 2 },
        { name: "restart", state: "skipped" },
      ],
    });
    writeFileSync(box.path("mended"), "");
    await box.apply();
    await box.apply();
    expect(box.read("restarts")).toBe("\n");
  });

  test("rechecks a step that an earlier one may undo or do", async () => {
    const box = new Sandbox();
    const results = await box.converge(`
      exec { 'install': command => 'cd @/; touch default installed; mkdir made', creates => '@/installed' }
      file { '@/default': ensure => 'absent', depends => exec['install'] }
      file { '@/made': ensure => 'directory', depends => exec['install'] }`);
    expect([states(results), box.list()]).toEqual([
      ["changed", "changed", "unchanged"],
      ["installed", "made"],
    ]);
  });

  test("leaves a reboot pending, but only one that was refreshed", async () => {
    const box = new Sandbox().declare(`
      exec { 'first': command => 'true' }
      exec { 'kernel': command => 'true', onlyif => 'test -e @/new', depends => exec['first'], notify => exec['reboot'] }
      exec { 'reboot': command => 'touch @/rebooted', reboot => true, refresh_only => true }`);
    expect(states(await box.apply())).toEqual(["changed", "unchanged", "unchanged"]);
    writeFileSync(box.path("new"), "");
    expect((await box.apply())[2]).toMatchObject({
      state: "skipped",
      reason: expect.stringContaining("a reboot is pending"),
    });
    expect([box.read("rebooted"), box.host().pendingRefreshes()]).toEqual([undefined, ["reboot"]]);
  });

  test("shows a long step's output as it comes, as text, and stops at Ctrl-C", async () => {
    const box = new Sandbox().declare(
      `exec { 'long': cwd => '@/', command => 'printf "\\033[2Jworking\\n"; ${awaiting("never")}' } file { '@/later': }`,
    );
    const { child, output, closed } = start(box, "--json");
    await until("the output shows", () => output.stderr.includes("working"));
    child.kill("SIGINT");
    expect(await closed).toEqual([1, null]);
    expect(output.stderr).toBe("… long\n    │ \\u001b[2Jworking\n");
    expect(JSON.parse(output.stdout)).toMatchObject({
      state: "interrupted",
      steps: [{ state: "interrupted" }, { state: "skipped" }],
    });
  });

  test("runs nothing of a policy with a mistake", async () => {
    const box = new Sandbox().declare(`file { '@/a': }\nfile { '@/b': mod => '0644' }`);
    expect(await box.run("apply")).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringContaining("site.ms:3:"),
    });
    expect(box.list()).toEqual([]);
  });

  test.each(["/proc/none/state", "/dev/null"])("says why %s cannot hold its state", async (state) => {
    const { code, stderr } = await mosa(["apply", site().policy, "--state", state]);
    expect([code, stderr]).toEqual([
      1,
      expect.stringMatching(/^error: cannot create the state directory .*\n$/),
    ]);
  });
});
