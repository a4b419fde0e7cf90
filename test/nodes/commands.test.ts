import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { pathOfKey, valueOfText, withValue } from "../../services/cli/nodes/attribute-edits.ts";
import { addEntries, runListEntries } from "../../services/cli/nodes/list-edits.ts";
import { MOSA } from "../support/cli.ts";
import { scratch } from "../support/files.ts";
import { Fleet, startFleet } from "../support/fleet.ts";

let fleet: Fleet;
beforeAll(async () => {
  fleet = await Fleet.start({ workers: 0, controllerArgs: ["--node-body-limit", "100000"] });
});
afterAll(() => fleet.stop());

const node = (...args: string[]) => fleet.mosa(["node", ...args]);
const configurationOf = (name: string) => fleet.api("GET", `/nodes/${name}/configuration`);

async function json(...args: string[]) {
  const { code, stdout, stderr } = await node(...args, "--json");
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

test("create, show and delete", async () => {
  const configuration = {
    name: "one",
    chef_environment: "prod",
    run_list: ["recipe[a]", "role[b]"],
    normal: { tags: ["x"] },
  };
  expect(await json("create", "one", "--env", "prod", "--run-list", "a,role[b]", "--tag", "x")).toEqual(
    configuration,
  );
  await fleet.api("PUT", "/nodes/one/runtime", { automatic: { motd: "\u001b[2J\u009b" } });
  expect(await json("show", "one")).toEqual(configuration);
  const { stdout } = await node("show", "one", "--runtime");
  expect(stdout).toMatch(/automatic:\n {2}motd: /);
  expect(stdout.replaceAll("\n", "")).not.toMatch(/\p{Cc}/u);
  expect(await node("delete", "one")).toMatchObject({ code: 0, stdout: "Deleted one.\n" });
  expect(await node("show", "one")).toMatchObject({ code: 1, stderr: "error: node 'one' not found\n" });
});

test("run lists, tags and attributes change on one node or on a selection, and runtime stays", async () => {
  for (const name of ["web-1", "web-2", "db-1"])
    await fleet.api("POST", "/nodes", { name, automatic: { kept: true } });
  const web = ["--select", "name=web-*"];
  expect(await node("run-list", "set", ...web, "base, boot", "role[web]")).toMatchObject({
    stdout: ["web-1", "web-2"]
      .map((name) => `${name}: run list recipe[base], recipe[boot], role[web]\n`)
      .join(""),
    stderr: expect.stringContaining("next run"),
  });
  await Promise.all([
    json("run-list", "add", "web-1", "tls", "--after", "base"),
    json("run-list", "remove", "web-1", "boot"),
    json("tag", "add", ...web, "a", "b"),
    json("set", "web-1", "nginx.port", "8080"),
    json("set", ...web, "env", "prod"),
  ]);
  await Promise.all([json("tag", "remove", "web-1", "a", "absent"), json("unset", "web-2", "env")]);
  const { chef_environment, run_list, normal, automatic } = await fleet.api("GET", "/nodes/web-1");
  expect([chef_environment, run_list, automatic]).toEqual([
    "prod",
    ["recipe[base]", "recipe[tls]", "role[web]"],
    { kept: true },
  ]);
  expect(normal).toEqual({ tags: ["b"], nginx: { port: 8080 } });
  expect(await json("tag", "list", "--select", "name=*-?,env=_default")).toEqual({
    "db-1": [],
    "web-2": ["a", "b"],
  });
  expect((await node("tag", "list", "web-2")).stdout).toBe("a\nb\n");
  expect(await json("list", "--select", "tag=b,env=prod")).toMatchObject([
    { name: "web-1", connected: false, revision: null, lastRun: null },
  ]);

  const partly = await node("run-list", "add", "--select", "name=*-1", "x", "--before", "tls");
  expect(partly).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^web-1: .*recipe\[x\], recipe\[tls\]/),
  });
  expect(partly.stderr).toContain("db-1: Its run list has no recipe[tls]");
  expect(await node("tag", "add", "--select", "tag=typo", "x")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("matches no node"),
  });
});

describe("the words of an edit", () => {
  test.each([
    ["8080", 8080],
    ["true", true],
    ['["a",1]', ["a", 1]],
    ['"80"', "80"],
    ...["no", "1.10", "007", "1e3", "9007199254740993", ""].map((text): [string, unknown] => [text, text]),
  ])("the value %s", (text, value) => {
    expect(valueOfText(text)).toEqual(value);
  });

  test("errors name their cause", () => {
    expect(() => valueOfText("[a]")).toThrow("--string");
    expect(() => pathOfKey("run_list")).toThrow("mosa node run-list");
    expect(() => pathOfKey("automatic.os")).toThrow("Each run writes that");
    expect(() => pathOfKey("a..b")).toThrow("is no key");
    expect(() => withValue({ normal: { a: 1 } }, pathOfKey("a.b"), 2)).toThrow("'a' is not a map");
    expect(() => runListEntries(["a node[x]"])).toThrow('"node[x]" is no run-list entry');
  });

  test("__proto__ is a key like any other", () => {
    expect(JSON.stringify(withValue({}, pathOfKey("__proto__.admin"), true))).toBe(
      '{"normal":{"__proto__":{"admin":true}}}',
    );
    expect({}).not.toHaveProperty("admin");
  });

  test("an entry that is there stays, unless it is given a place", () => {
    expect(addEntries(["a", "b"], ["c", "a"], {})).toEqual(["a", "b", "c"]);
    expect(addEntries(["a", "b"], ["c", "a"], { after: "b" })).toEqual(["b", "c", "a"]);
  });
});

describe("node edit", () => {
  async function edit(name: string, script: string, ...flags: string[]) {
    await fleet.api("POST", "/nodes", { name, automatic: { fact: "old" } });
    const directory = scratch({ "my editor": script, "tmp/.keep": "" });
    const env = { EDITOR: `sh '${directory}/my editor'`, TMPDIR: join(directory, "tmp") };
    const result = await fleet.mosa(["node", "edit", name, ...flags], { env });
    const kept = /kept in (.*)/.exec(result.stderr)?.[1];
    return {
      ...result,
      kept: kept && readFileSync(kept, "utf8"),
      drafts: readdirSync(env.TMPDIR).length - 1,
    };
  }
  const toProd = 'sed -i s/_default/prod/ "$1"';

  test("offers configuration alone, and saves it although runtime changed meanwhile", async () => {
    const put = `fetch(process.env.MOSA_URL + "/nodes/edited/runtime", { method: "PUT", body: "{}", headers: { authorization: "Bearer " + process.env.MOSA_TOKEN } })`;
    expect(await edit("edited", `! grep automatic "$1" && node -e '${put}' && ${toProd}`)).toMatchObject({
      code: 0,
      drafts: 0,
    });
    const { chef_environment, automatic } = await fleet.api("GET", "/nodes/edited");
    expect([chef_environment, automatic]).toEqual(["prod", {}]);
  });

  test("--runtime edits the whole node", async () => {
    expect(await edit("whole", 'sed -i s/old/new/ "$1"', "--runtime")).toMatchObject({ code: 0 });
    expect((await fleet.api("GET", "/nodes/whole")).automatic).toEqual({ fact: "new" });
  });

  test.each([
    ["syntax", `${toProd}; sed -i 's/"prod",/"prod"/' "$1"`, /invalid JSON: .* on line 4/],
    ["field", `${toProd}; sed -i 's/\\[\\]/["a b"]/' "$1"`, /Field 'run_list'.*"a b"/],
    ["raced", `node '${MOSA}' node tag add raced theirs; ${toProd}`, /changed while you were editing/],
    ["quit", `${toProd}; exit 1`, /editor .* failed/],
  ])("keeps the text that it cannot save: %s", async (name, script, message) => {
    expect(await edit(name, script)).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(message),
      kept: expect.stringContaining('"prod"'),
    });
    expect(await configurationOf(name)).toMatchObject({
      chef_environment: "_default",
      normal: name === "raced" ? { tags: ["theirs"] } : {},
    });
  });

  test("saves nothing when nothing changed", async () => {
    expect(await edit("same", "true")).toMatchObject({ code: 0, stdout: "same is unchanged.\n", drafts: 0 });
  });
});

describe("download and upload", () => {
  test("into an empty server they give equal nodes", async () => {
    const odd = '{"__proto__":{"a":null},"text":"Zürich \\u009b\\n","version":"1.10"}';
    await fleet.api(
      "POST",
      "/nodes/__proto__",
      `{"normal":${odd},"automatic":${odd},"policy_name":"p","policy_group":"g"}`,
    );
    await fleet.api("POST", "/nodes/runtime", {
      run_list: ["a"],
      default: { a: { b: 1 } },
      override: { a: { b: 2 } },
    });
    const [directory, empty] = [scratch(), await startFleet({ workers: 0 })];
    const { nodes } = await json("download", directory);
    const file = (path: string) => JSON.parse(readFileSync(join(directory, "nodes", path), "utf8"));
    expect(file("runtime.json")).toEqual(await configurationOf("runtime"));
    expect(file("runtime/runtime.json")).toEqual(await fleet.api("GET", "/nodes/runtime/runtime"));

    const upload = async (...flags: string[]) =>
      JSON.parse((await empty.mosa(["node", "upload", directory, "--json", ...flags])).stdout);
    expect(await upload()).toEqual({
      created: expect.arrayContaining(nodes),
      updated: [],
      unchanged: [],
      failed: [],
    });
    expect((await empty.api("GET", "/nodes/runtime")).default).toEqual({});
    expect((await upload("--runtime")).updated).toContain("runtime");
    expect(Object.keys(await empty.api("GET", "/nodes"))).toEqual(
      Object.keys(await fleet.api("GET", "/nodes")),
    );
    for (const name of nodes) {
      expect(JSON.stringify(await empty.api("GET", `/nodes/${name}`))).toBe(
        JSON.stringify(await fleet.api("GET", `/nodes/${name}`)),
      );
    }
    expect((await upload("--runtime")).unchanged).toHaveLength(nodes.length);
  });

  test("knife's whole-node files are read, and a file without runtime data erases none", async () => {
    await fleet.api("POST", "/nodes", { name: "terse", run_list: ["a"], automatic: { kept: true } });
    const whole = {
      name: "chef",
      json_class: "Chef::Node",
      chef_type: "node",
      automatic: { a: 1 },
      run_list: ["a"],
    };
    await json(
      "upload",
      scratch({ "nodes/chef.json": JSON.stringify(whole), "nodes/terse.json": '{"name":"terse"}' }),
      "--runtime",
    );
    expect(await fleet.api("GET", "/nodes/chef")).toMatchObject({ ...whole, run_list: ["recipe[a]"] });
    expect(await fleet.api("GET", "/nodes/terse")).toMatchObject({ run_list: [], automatic: { kept: true } });
  });

  test.each([
    ["nodes/m.json", '{"run_list":["a@1"]}', "Field 'run_list'"],
    ["nodes/m.json", '{"name":"other"}', "'name' must be 'm'"],
    ["nodes/m.json", '{"chef_environment":"prod"}', "Field 'chef_environment' is 'prod'"],
    ["nodes/m.json", JSON.stringify({ normal: { a: "x".repeat(100_000) } }), "100,000 bytes"],
    ["nodes/runtime/z.json", '{"automatic":[]}', "Field 'automatic' is not a hash"],
    ["nodes/runtime/m.json", "{}", "has no m.json"],
  ])(
    "with a bad %s (case %#), upload names the file and the field, and writes nothing",
    async (path, text, message) => {
      const { token } = await fleet.api("POST", "/v1/tokens", {
        role: "operator",
        environments: ["_default"],
      });
      const directory = scratch({ "nodes/a.json": "{}", "nodes/z.json": "{}", [path]: text });
      const { code, stderr } = await fleet.mosa(["node", "upload", directory, "--runtime"], {
        env: { MOSA_TOKEN: token },
      });
      expect([code, ...stderr.trim().split("\n")]).toEqual([
        1,
        expect.stringContaining(`${join(directory, path)}: `),
        expect.stringContaining("Nothing was uploaded"),
      ]);
      expect(stderr).toContain(message);
      expect(Object.keys(await fleet.api("GET", "/nodes")).filter((name) => name.length === 1)).toEqual([]);
    },
  );

  test("download can leave out runtime", async () => {
    await fleet.api("POST", "/nodes/picked", {});
    const directory = scratch();
    expect(await json("download", directory, "--select", "name=picked", "--no-runtime")).toEqual({
      nodes: ["picked"],
    });
    expect([
      existsSync(join(directory, "nodes/picked.json")),
      existsSync(join(directory, "nodes/runtime")),
    ]).toEqual([true, false]);
  });
});
