import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { CONFIGURATIONS, RUNTIMES } from "../../shared/store/records/nodes.ts";
import { Fleet } from "../support/fleet.ts";

let fleet: Fleet;
beforeAll(async () => {
  fleet = await Fleet.start({ workers: 0, controllerArgs: ["--chef-organization", "acme"] });
});
afterAll(() => fleet.stop());

const MARKERS = { json_class: "Chef::Node", chef_type: "node" };
const CONFIGURATION = { chef_environment: "prod", run_list: ["role[web]"], normal: { tags: ["a"] } };
const RUNTIME = { default: { web: { port: 80 } }, override: { web: { tls: true } }, automatic: { os: "x" } };
const BLANK = {
  chef_environment: "_default",
  run_list: [],
  normal: {},
  default: {},
  override: {},
  automatic: {},
};

async function created(name: string) {
  await fleet.api("POST", "/nodes", { name, ...CONFIGURATION, ...RUNTIME });
  return `/nodes/${name}`;
}

function refusal(status: number, message: unknown) {
  return { status, body: { error: [message] } };
}

describe("the three routes", () => {
  test("a whole node is split on writing and merged on reading", async () => {
    const path = await created("split");
    expect(await fleet.api("GET", `${path}/configuration`)).toEqual({ name: "split", ...CONFIGURATION });
    expect(await fleet.api("GET", `${path}/runtime`)).toEqual({ name: "split", ...RUNTIME });
    expect(await fleet.api("GET", path)).toEqual({ name: "split", ...CONFIGURATION, ...RUNTIME, ...MARKERS });
  });

  test.each([
    ["configuration", CONFIGURATION],
    ["runtime", RUNTIME],
    ["", { ...CONFIGURATION, ...RUNTIME }],
  ])("POST to /nodes/NAME/%s creates once, and PUT never", async (half, body) => {
    const name = `new-${half}`;
    const path = `/nodes/${name}${half && `/${half}`}`;
    for (const method of ["GET", "PUT"]) {
      const answer = await fleet.request(method, path, method === "PUT" ? body : undefined);
      expect(answer).toMatchObject(refusal(404, `node '${name}' not found`));
    }
    const answer = await fleet.request("POST", path, body);
    expect(answer).toMatchObject({ status: 201, body: { uri: fleet.url + path } });
    expect(answer.headers.get("location")).toBe(fleet.url + path);
    expect(answer.headers.get("etag")).toBe((await fleet.request("GET", path)).headers.get("etag"));
    expect(await fleet.api("GET", `/nodes/${name}`)).toEqual({ name, ...BLANK, ...body, ...MARKERS });
    expect(await fleet.request("POST", path, body)).toMatchObject(refusal(409, "Node already exists"));
  });

  test("each half is replaced alone, and what is left out returns to its default", async () => {
    const path = await created("halves");
    await fleet.api("PUT", `${path}/configuration`, { policy_name: "p", policy_group: "g" });
    const expected = { name: "halves", ...BLANK, ...MARKERS, policy_name: "p", policy_group: "g" };
    expect(await fleet.api("GET", path)).toEqual({ ...expected, ...RUNTIME });
    await fleet.api("PUT", `${path}/runtime`, {});
    expect(await fleet.api("GET", path)).toEqual(expected);
    expect(await fleet.api("PUT", path, {})).toEqual({ name: "halves", ...BLANK, ...MARKERS });
  });

  test.each([
    ...Object.keys(RUNTIME).map((key) => ["configuration", key, "runtime"]),
    ...[...Object.keys(CONFIGURATION), "policy_name"].map((key) => ["runtime", key, "configuration"]),
  ])("the %s route sends '%s' to the %s route", async (half, key, other) => {
    const answer = await fleet.request("PUT", `/nodes/any/${half}`, { [key]: {} });
    expect(answer).toMatchObject(refusal(400, expect.stringContaining(`/nodes/any/${other}`)));
  });

  test("a stale If-Match is refused, and a change to one record leaves the other's tag alone", async () => {
    const path = await created("tagged");
    const tags = () =>
      Promise.all(
        ["/configuration", "/runtime", ""].map(async (half) =>
          (await fleet.request("GET", path + half)).headers.get("etag")!,
        ),
      );
    const write = async (method: string, half: string, etag: string, body?: object) =>
      (await fleet.request(method, path + half, body, { headers: { "if-match": etag } })).status;
    const [configuration, runtime, whole] = (await tags()) as [string, string, string];

    expect(await write("PUT", "/runtime", runtime, { automatic: { a: 1 } })).toBe(200);
    expect(await write("PUT", "/runtime", runtime, {})).toBe(412);
    expect(await write("PUT", "", whole, {})).toBe(412);
    expect(await write("DELETE", "", whole)).toBe(412);
    expect(await write("PUT", "/configuration", `"other", ${configuration}`, { normal: { a: 1 } })).toBe(200);
    expect(await write("PUT", "/configuration", configuration, {})).toBe(412);
    expect(await fleet.api("GET", path)).toMatchObject({ normal: { a: 1 }, automatic: { a: 1 } });
    expect(await write("PUT", "/configuration", "*", {})).toBe(200);
    expect(await write("DELETE", "", (await tags())[2]!)).toBe(200);
  });

  test("of ten writers that read the same tag, one wins", async () => {
    const path = `${await created("contested")}/configuration`;
    const headers = { "if-match": (await fleet.request("GET", path)).headers.get("etag")! };
    const answers = await Promise.all(
      Array.from({ length: 10 }, (_, n) => fleet.request("PUT", path, { normal: { n } }, { headers })),
    );
    expect(answers.map(({ status }) => status).sort((a, b) => a - b)).toEqual([200, ...Array(9).fill(412)]);
  });

  test("HEAD has no body, and DELETE gives the node that it removed", async () => {
    const path = await created("brief");
    expect(await fleet.request("HEAD", path)).toMatchObject({ status: 200, body: "" });
    expect(await fleet.api("DELETE", path)).toEqual({
      name: "brief",
      ...CONFIGURATION,
      ...RUNTIME,
      ...MARKERS,
    });
    expect(await fleet.request("HEAD", path)).toMatchObject({ status: 404, body: "" });
    expect(await fleet.request("DELETE", path)).toMatchObject(refusal(404, "node 'brief' not found"));
    expect(await fleet.store.get(RUNTIMES, "brief")).toBeUndefined();
  });

  test("__proto__ and constructor are plain data, as keys and as names", async () => {
    const attributes = '{"__proto__":{"admin":true},"constructor":{"prototype":{"x":1}}}';
    await fleet.api("POST", "/nodes/__proto__", `{"normal":${attributes},"automatic":${attributes}}`);
    const node = await fleet.api("GET", "/nodes/__proto__");
    expect([JSON.stringify(node.normal), JSON.stringify(node.automatic)]).toEqual([attributes, attributes]);
    expect(Object.keys(await fleet.api("GET", "/nodes"))).toContain("__proto__");
    expect((await fleet.request("GET", "/nodes/constructor")).status).toBe(404);
    const answer = await fleet.request("PUT", "/nodes/__proto__", '{"__proto__":{}}');
    expect(answer).toMatchObject(refusal(400, "Invalid key __proto__ in request body"));
  });
});

describe("as a Chef server", () => {
  test("lists give absolute URLs, with the prefix if it was used", async () => {
    await fleet.api("POST", "/organizations/acme/nodes", { name: "a:b", chef_environment: "listed" });
    for (const prefix of ["", "/organizations/acme"]) {
      const url = `${fleet.url}${prefix}/nodes/a:b`;
      expect((await fleet.api("GET", `${prefix}/nodes`))["a:b"]).toBe(url);
      expect(await fleet.api("GET", `${prefix}/environments/listed/nodes`)).toEqual({ "a:b": url });
      expect((await fleet.request("GET", `${prefix}/nodes/a:b`)).headers.get("content-type")).toMatch(
        /^application\/json/,
      );
    }
    expect(await fleet.request("GET", "/organizations/other/nodes")).toMatchObject(
      refusal(404, "organization 'other' does not exist."),
    );
    expect(await fleet.request("GET", "/environments/none/nodes")).toMatchObject(
      refusal(404, "Cannot load environment 'none'"),
    );
  });

  test.each([
    ["PUT", "/nodes"],
    ["DELETE", "/nodes"],
    ["PATCH", "/nodes/a"],
    ["DELETE", "/nodes/a/configuration"],
    ["DELETE", "/nodes/a/runtime"],
    ["POST", "/organizations/acme/environments/a/nodes"],
  ])("%s %s is not allowed", async (method, path) => {
    const { status, headers } = await fleet.request(method, path);
    expect([status, headers.get("allow")]).toEqual([405, expect.stringContaining("GET")]);
  });

  test.each([
    ["POST", "/nodes", "{}", "Field 'name' missing"],
    ["POST", "/nodes", '{"name":"a b"}', "Field 'name' invalid"],
    ["POST", "/nodes/a%20b", "{}", "Field 'name' invalid"],
    ["PUT", "/nodes/absent", "{", "invalid JSON"],
    ["PUT", "/nodes/absent", "", "invalid JSON"],
    ["PUT", "/nodes/absent", '{"name":"other","x":1}', "Node name mismatch."],
    ["PUT", "/nodes/absent", '{"normal":[]}', "Field 'normal' is not a hash"],
  ])("%s %s with %s is refused before the node is looked up", async (method, path, body, message) => {
    expect(await fleet.request(method, path, body)).toMatchObject(refusal(400, message));
  });

  test("a body over the limit gets an error that is a plain string", async () => {
    const body = (bytes: number) => `{"normal":{"a":"${"x".repeat(bytes - 19)}"}}`;
    expect((await fleet.request("PUT", "/nodes/absent", body(2_000_000))).status).toBe(404);
    expect(await fleet.request("PUT", "/nodes/absent", body(2_000_001))).toMatchObject({
      status: 413,
      body: { error: expect.stringContaining("2,000,000 bytes") },
    });
  });

  test("the API versions 0 to 2 are served, and others refused", async () => {
    const ask = (version?: string) =>
      fleet.request("GET", "/nodes/absent", undefined, {
        headers: version ? { "x-ops-server-api-version": version } : {},
      });
    for (const version of [undefined, "0", "1", "2"]) {
      expect(JSON.parse((await ask(version)).headers.get("x-ops-server-api-version")!)).toEqual({
        min_version: "0",
        max_version: "2",
        request_version: version ?? "0",
        response_version: version ?? "0",
      });
    }
    expect(await ask("3")).toMatchObject({
      status: 406,
      body: {
        error: "invalid-x-ops-server-api-version",
        message: "Specified version 3 not supported",
        min_version: 0,
        max_version: 2,
      },
    });
  });
});

test("a token for some environments sees and changes only those, on both sides of a move", async () => {
  const { token } = await fleet.api("POST", "/v1/tokens", { role: "operator", environments: ["dev", "qa"] });
  const as = (method: string, path: string, body?: object) => fleet.request(method, path, body, { token });
  const foreign = await created("foreign");
  expect((await as("POST", "/nodes/own", { chef_environment: "dev" })).status).toBe(201);

  const refused = await Promise.all([
    ...["", "/configuration", "/runtime"].flatMap((half) => [
      as("GET", foreign + half),
      as("PUT", foreign + half, {}),
    ]),
    as("PUT", foreign, { chef_environment: "dev" }),
    as("DELETE", foreign),
    as("GET", `/v1${foreign}`),
    as("PUT", `/v1${foreign}/lock`, { reason: "x" }),
    as("DELETE", `/v1${foreign}/lock`),
    as("POST", `/v1${foreign}/revoke`),
    as("GET", "/environments/prod/nodes"),
    as("PUT", "/nodes/own", { chef_environment: "prod" }),
    as("POST", "/nodes/another", { chef_environment: "prod" }),
    as("POST", "/nodes/another/runtime", {}),
  ]);
  expect(refused.map(({ status }) => status)).toEqual(refused.map(() => 403));
  expect((await as("PUT", "/nodes/own", { chef_environment: "qa" })).status).toBe(200);
  expect(Object.keys((await as("GET", "/nodes")).body)).toEqual(["own"]);
  expect((await as("GET", "/v1/nodes")).body.items).toMatchObject([{ name: "own", environment: "qa" }]);
  expect(await fleet.store.get(CONFIGURATIONS, "foreign")).toEqual({ name: "foreign", ...CONFIGURATION });
});

test("every change is audited by its fields, and a write that changes nothing is not", async () => {
  const path = await created("audited");
  await fleet.api("PUT", `${path}/configuration`, CONFIGURATION);
  await fleet.api("PUT", `${path}/configuration`, { ...CONFIGURATION, normal: { password: "hunter2" } });
  await fleet.api("PUT", `${path}/runtime`, {});
  await fleet.api("PUT", `/v1${path}/lock`, { reason: "disk" });
  await fleet.api("DELETE", `/v1${path}/lock`);
  await fleet.api("DELETE", path);
  const { items } = await fleet.api("GET", "/v1/audit?limit=6");
  const entries = [
    ["node.delete", null],
    ["node.unlock", null],
    ["node.lock", "disk"],
    ["node.edit", "runtime"],
    ["node.edit", "normal.tags, normal.password"],
    ["node.create", null],
  ];
  expect(items).toMatchObject(
    entries.map(([action, detail]) => ({
      action,
      detail,
      by: "admin",
      subject: "audited",
      environment: "prod",
    })),
  );
});
