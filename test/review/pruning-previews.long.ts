import { appendFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import type { PreviewView } from "../../shared/protocol/api/previews.ts";
import { SAVED_LIMITS } from "../../shared/protocol/ledger.ts";
import { file, KEEPS, PrunedSite, PRUNES, reasons } from "../fleet/pruned-site.ts";
import { Fleet } from "../support/fleet.ts";

let fleet: Fleet;
beforeAll(async () => {
  fleet = await Fleet.start();
});
afterAll(() => fleet.stop());

const startSite = (name: string, count?: number) => PrunedSite.start(fleet, name, count);

async function text(site: PrunedSite, declarations: string, settings: string, ...flags: string[]) {
  const policy = fleet.policy(site.files(declarations, settings));
  return (await site.mosa("preview", policy, "--env", site.environment, "--diff", ...flags)).text;
}

const staying = ["s1", "s2", "s3", "s4", "s5", "s6"].map((name) => file(name)).join("");
const stepsOf = (view: PreviewView) => view.sections.flatMap(({ steps }) => steps);

describe("a preview", () => {
  test("shows removals as certain steps with their diffs, and they are what the run does", async () => {
    const site = await startSite("shown", 2);
    for (const node of site.nodes) {
      writeFileSync(site.at("old", node), "saved text\n");
      writeFileSync(site.at("hosts", node), "one\n");
    }
    await site.apply(
      staying +
        file("d/new", "made text", "parents => true") +
        file("old", "managed text") +
        `line { 'two': path => "$dir/hosts" }\n` +
        `exec { 'port': command => "touch $dir/port", creates => "$dir/port", undo => "rm $dir/port" }`,
    );
    const shown = await text(site, staying, PRUNES);
    expect(shown).toContain("2 nodes: 5 changes, with 5 removals");
    for (const line of ["-made text", "-managed text", "-two", "$ rm /${node.name}/port", "add --live"])
      expect(shown).toContain(line);
    expect(shown).toContain("It removes something from 2 nodes");
    expect(shown).not.toMatch(/saved text|No longer managed|MASS|not taken back/);
    expect(await text(site, staying, PRUNES, "--format", "markdown")).toContain("\n-made text");
    expect(await text(site, staying, PRUNES, "--live")).toContain("+saved text");

    const [group] = (await site.preview(staying)).groups;
    const { nodes } = await site.apply(staying);
    const run = await fleet.api("GET", `/v1/runs/${nodes[0].run}`);
    const names = (steps: { name: string }[]) =>
      steps.map(({ name }) => name.replace("${node.name}", site.node)).toSorted();
    expect(names(group!.steps)).toEqual(names(run.steps));
    expect(run.tally).toEqual({ changed: 5 });
  });

  test("gives another canary to a node that loses something else", async () => {
    const site = await startSite("canaries", 3);
    await site.apply(
      `${staying}${file("a")}if $node.name == 'canaries-3' { ${file("b", "b", "mode => '0600'")} }`,
    );
    const { id } = await site.preview(`${staying}if $node.name == 'canaries-3' { ${file("b")} }`);
    const [one, two, three] = (await fleet.api("GET", `/v1/previews/${id}/nodes`)).items.map(
      (each: { signature: string }) => each.signature,
    );
    expect(one).toBe(two);
    expect(three).not.toBe(one);
  });

  test("names what stays once, with the reason", async () => {
    const site = await startSite("stays");
    writeFileSync(site.at("right"), "right\n");
    const policy = (declarations: string, settings: string) => {
      const files = site.files(declarations, settings);
      return {
        ...files,
        "site.ms": `define single vhost($name) { file { $name: content => 'v' } }\n${files["site.ms"]}`,
      };
    };
    const all =
      staying + file("right") + file("d/edited", "e", "parents => true") + file("kept", "k", "keep => true");
    await fleet.assign(policy(`${all}vhost { "$dir/vhost": }`, KEEPS), site.nodes, site.environment);
    await fleet.run(site.node);
    appendFileSync(site.at("d/edited"), "by hand\n");
    await fleet.run(site.node, { dryRun: true });

    const pruning = await site.preview(staying);
    expect(stepsOf(pruning).map(({ name }) => name)).toEqual([`remove file ${site.at("vhost")}`]);
    expect(pruning.groups[0]!.unmanaged).toEqual([expect.stringContaining("/right")]);
    expect(reasons({ leftBehind: pruning.leftBehind[0]!.things })).toEqual([
      "d: needed",
      "edited: changed",
      "kept: kept",
    ]);
    expect(await text(site, staying, PRUNES)).toMatch(
      /1 node: no longer declared, and not taken back .*\n(.*\n)*.*it was declared with keep/,
    );

    const keeping = await site.preview(staying, KEEPS);
    expect([keeping.groups[0]!.unmanaged.length, keeping.leftBehind]).toEqual([5, []]);
    await site.apply(staying, KEEPS);
    const later = await site.preview(staying, KEEPS);
    expect(later.tally.unchanged).toBe(1);
    expect([later.groups[0]!.unmanaged, later.leftBehind[0]!.things.length]).toEqual([[], 4]);

    await site.mosa("node", "forget", site.node, site.at("vhost"));
    expect(stepsOf(await site.preview(staying))).toEqual([]);
  });

  test("knows of a keep that a rollout with nothing else to do has brought", async () => {
    const site = await startSite("keeps");
    await site.apply(staying + file("a"));
    await site.apply(staying + file("a", "a", "keep => true"), PRUNES, { before: "true", after: "true" });
    const view = await site.preview(staying);
    expect([stepsOf(view), reasons({ leftBehind: view.leftBehind[0]!.things })]).toEqual([[], ["a: kept"]]);
  });

  test("shows nothing of a sensitive file that it removes", async () => {
    const site = await startSite("hidden");
    await site.apply(staying + file("key", "hunter2", "sensitive => true"));
    for (const flags of [[], ["--live"]]) {
      const shown = await text(site, staying, PRUNES, ...flags);
      expect(shown).toContain("1 change, with 1 removal");
      expect(shown).not.toContain("hunter2");
    }
  });

  test("marks what cannot be restored", async () => {
    const site = await startSite("limits");
    writeFileSync(site.at("large"), "");
    truncateSync(site.at("large"), SAVED_LIMITS.fileBytes + 1);
    await site.preview(file("large"), PRUNES, { live: true });
    const shown = await text(site, file("large"), PRUNES);
    expect(shown).toContain("Cannot be restored: its content is over the 10 MiB");
    expect(shown).toContain("cannot be restored on 1 node: limits-1.");
  });
});

describe("a mass removal", () => {
  test("needs its own flag in the CLI and the API, with or without a named preview", async () => {
    const site = await startSite("mass", 2);
    await site.apply(staying);
    const stripped = `if $node.name == 'mass-1' { ${file("s1")} } else { ${staying} }`;
    const start = (...flags: string[]) =>
      site.mosa("rollout", "start", fleet.policy(site.files(stripped)), "--env", "mass", "--yes", ...flags);
    const refused = await start();
    expect(refused.code).toBe(1);
    expect(refused.text).toContain(
      "MASS REMOVAL: 5 of the 6 things that 1 node has would be taken back: mass-1.",
    );

    const { id: preview, revision } = await site.preview(stripped);
    for (const body of [{ revision }, { revision, preview }]) {
      const { status, body: answer } = await fleet.request("POST", "/v1/rollouts", body);
      expect([status, JSON.stringify(answer)]).toEqual([409, expect.stringContaining("allowMassRemoval")]);
    }
    await site.apply(stripped, PRUNES, { preview, select: "name=mass-2" });
    expect(site.list()).toHaveLength(6);
    expect((await start("--allow-mass-removal")).code).toBe(0);
    expect(site.list()).toEqual(["s1"]);
  });

  test("is seen before any run, on a node that enrols with a ledger", async () => {
    const site = await startSite("rebuilt");
    await site.apply(staying);
    await site.disconnect();
    await fleet.api("DELETE", `/nodes/${site.node}`);
    rmSync(join(fleet.directory, "state", site.node, "credential"));
    await site.connect();
    await fleet.api("PUT", `/nodes/${site.node}/configuration`, {
      name: site.node,
      chef_environment: "empty",
    });
    const revision = await fleet.push(site.files(""), "empty");
    const { status, body } = await fleet.request("POST", "/v1/rollouts", { revision });
    expect([status, JSON.stringify(body)]).toEqual([409, expect.stringContaining("6 of the 6 things")]);
  });

  test("needs it in a promotion", async () => {
    const [staging, production] = [await startSite("staging"), await startSite("production")];
    await production.apply(staying);
    await staging.apply("");
    const promote = (...flags: string[]) =>
      production.mosa("promote", "--from", "staging", "--env", "production", "--yes", ...flags);
    expect([(await promote()).code, production.list().length]).toEqual([1, 6]);
    expect([(await promote("--allow-mass-removal")).code, production.list()]).toEqual([0, []]);
  });

  test("is not one without prune, or where most of the node was right before Mosa", async () => {
    const site = await startSite("adopted");
    for (const name of ["s1", "s2"]) writeFileSync(site.at(name), `${name}\n`);
    await site.apply(file("s1") + file("s2") + file("a"));
    expect((await site.preview("", KEEPS)).massRemoval).toBeNull();
    await site.apply(file("s1") + file("s2"));
    expect(site.list()).toEqual(["s1", "s2"]);
  });
});
