import { spawnSync } from "node:child_process";
import { createPublicKey } from "node:crypto";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { chefClient, chefKeyPair, signChef } from "../support/chef.ts";
import { runProgram } from "../support/cli.ts";
import { writeTree } from "../support/files.ts";
import { Fleet } from "../support/fleet.ts";

const keys = chefKeyPair();
let fleet: Fleet;
let knife: Awaited<ReturnType<typeof chefClient>>;
beforeAll(async () => {
  fleet = await Fleet.start({ workers: 0 });
  knife = await chefClient(fleet, { name: "knife", role: "operator" }, keys);
});
afterAll(() => fleet.stop());

const hasMixlib = spawnSync("ruby", ["-rmixlib/authentication", "-e", ""]).status === 0;

describe.skipIf(!hasMixlib && !process.env.CI)(
  "signatures by Chef's own library (needs ruby-mixlib-authentication)",
  () => {
    test.each(["1.0", "1.1", "1.3"])("protocol %s", async (version) => {
      const name = `user-${version}`;
      const pkcs1 = createPublicKey(keys.publicKey).export({ type: "pkcs1", format: "pem" });
      writeTree(fleet.directory, { "private.pem": keys.privateKey, "public.pem": pkcs1 });
      const registered = await fleet.mosa(["token", "create", "--chef-key", "public.pem", "--name", name], {
        cwd: fleet.directory,
      });
      expect(registered, registered.stderr).toMatchObject({ code: 0 });

      const nodes = "/organizations/mosa/nodes";
      const node = `${nodes}/web:${version}`;
      const requests = [
        { method: "GET", path: node, status: 404 },
        { method: "POST", path: nodes, body: `{ "name" : "web:${version}" }`, status: 201 },
        { method: "PUT", path: node, body: '{"normal":{"city":"Zürich"}}', status: 200 },
        { method: "GET", path: node, headers: { "X-Ops-Server-API-Version": "2" }, status: 200 },
        { method: "GET", path: node.replace(":", "%3A"), status: 200 },
        { method: "HEAD", path: node, status: 200 },
        {
          method: "GET",
          path: "/organizations/mosa//nodes/",
          sent: "/organizations/mosa//nodes/?unsigned=1",
          status: 200,
        },
        { method: "GET", path: "/nodes", status: 200 },
        { method: "GET", path: "/nodes", sent: node, status: 401 },
        { method: "PUT", path: node, body: "{}", sentBody: "{ }", status: 401 },
        { method: "GET", path: node, sentMethod: "DELETE", status: 401 },
        { method: "DELETE", path: node, status: 200 },
      ];
      const signer = await runProgram(
        "ruby",
        [join(import.meta.dirname, "mixlib-sign.rb"), join(fleet.directory, "private.pem")],
        {
          stdin: JSON.stringify(requests.map((request) => ({ ...request, name, version }))),
        },
      );
      expect(signer, signer.stderr).toMatchObject({ code: 0 });

      const signatures = JSON.parse(signer.stdout);
      expect(signatures[0]["X-Ops-Sign"]).toContain(`version=${version}`);
      const answers = [];
      for (const [index, { method, path, body, sent, sentBody, sentMethod }] of requests.entries()) {
        answers.push(
          await fleet.request(sentMethod ?? method, sent ?? path, sentBody ?? body, {
            token: null,
            headers: signatures[index],
          }),
        );
      }
      expect(answers.map(({ status }) => status)).toEqual(requests.map(({ status }) => status));
      expect(answers.at(-1)!.body.normal).toEqual({ city: "Zürich" });
    });
  },
);

describe("a request that fails to authenticate", () => {
  const send = (headers: Record<string, string>, signing = {}) =>
    fleet.request("GET", "/nodes", undefined, {
      token: null,
      headers: {
        ...signChef({ key: keys.privateKey, name: "knife", method: "GET", path: "/nodes", ...signing }),
        ...headers,
      },
    });
  const [unknown, unsupported] = [{ "X-Ops-UserId": "nobody" }, { "X-Ops-Sign": "version=1.2" }];

  // Each row also has the errors of the rows below it, to show the order of the checks.
  test.each([
    [
      { "X-Ops-Sign": "", "X-Ops-UserId": "", "X-Ops-Timestamp": "x" },
      400,
      "missing required authentication header(s) 'X-Ops-Sign', 'X-Ops-UserId'",
    ],
    [{ ...unknown, ...unsupported, "X-Ops-Timestamp": "yesterday" }, 401, "bad header(s) 'X-Ops-Timestamp'"],
    [
      { ...unknown, ...unsupported, "X-Ops-Timestamp": "2001-01-01T00:00:00Z" },
      401,
      "Failed to authenticate as nobody. Synchronize the clock on your host.",
    ],
    [{ ...unknown, ...unsupported }, 400, "Unsupported authentication protocol version"],
    [
      { ...unknown, "X-Ops-Sign": "algorithm=sha1;version=1.3;" },
      400,
      "Unsupported authentication protocol version",
    ],
    [
      unknown,
      401,
      "Failed to authenticate as 'nobody'. Ensure that your node_name and client key are correct.",
    ],
    [
      { "X-Ops-UserId": "admin" },
      401,
      "Failed to authenticate as 'admin'. Ensure that your node_name and client key are correct.",
    ],
    [{ "X-Ops-Authorization-2": "" }, 401, "Invalid signature for user or client 'knife'"],
    [{ "X-Ops-Sign": "version=1.1" }, 401, "Invalid signature for user or client 'knife'"],
  ])("%j", async (headers, status, message) => {
    expect(await send(headers)).toMatchObject({ status, body: { error: [message] } });
  });

  test("by another key, or by a clock that is 15 minutes off", async () => {
    expect((await send({}, { key: chefKeyPair().privateKey })).status).toBe(401);
    const statuses = [];
    for (const seconds of [-905, -840, 840, 960])
      statuses.push((await send({}, { at: new Date(Date.now() + seconds * 1000) })).status);
    expect(statuses).toEqual([401, 200, 200, 401]);
  });
});

test("a key has its role and its environments, on the node routes alone, until it is revoked", async () => {
  const viewer = await chefClient(fleet, { name: "viewer", role: "viewer", environments: ["dev"] }, keys);
  await knife("POST", "/nodes", { name: "in-dev", chef_environment: "dev" });
  await knife("POST", "/nodes", { name: "in-prod", chef_environment: "prod" });
  expect(Object.keys((await viewer("GET", "/nodes")).body)).toEqual(["in-dev"]);
  expect((await viewer("GET", "/nodes/in-prod")).status).toBe(403);
  expect((await viewer("PUT", "/nodes/in-dev", { chef_environment: "dev" })).status).toBe(403);
  expect((await viewer("GET", "/v1/nodes")).status).toBe(401);
  await fleet.api("DELETE", "/v1/tokens/viewer");
  expect((await viewer("GET", "/nodes")).status).toBe(401);
});

test("an operator's key replaces the node, whatever it read before", async () => {
  await knife("POST", "/nodes", { name: "replaced" });
  const { body: node } = await knife("GET", "/nodes/replaced");
  await fleet.api("PUT", "/nodes/replaced", { normal: { meanwhile: true } });
  expect((await knife("PUT", "/nodes/replaced", { ...node, run_list: ["a"] })).body).toEqual({
    ...node,
    run_list: ["recipe[a]"],
  });
});

describe("a node's own key", () => {
  const ownKey = async (name: string) => ({
    own: await chefClient(fleet, { name, role: "node" }, keys),
    path: `/nodes/${name}`,
  });

  test("goes through chef-client's first run, and an edit made during it survives both saves", async () => {
    const { own, path } = await ownKey("first");
    expect((await own("GET", path)).status).toBe(404);
    expect((await own("POST", "/nodes", { name: "first" })).status).toBe(201);
    await fleet.api("PUT", `${path}/configuration`, {
      run_list: ["role[web]"],
      normal: { tags: ["op"], rack: 4 },
    });
    expect((await own("HEAD", path)).status).toBe(200);

    await own("PUT", path, {
      name: "first",
      normal: { tags: [], seen: 1, brief: null },
      automatic: { n: 1 },
    });
    expect((await fleet.api("GET", path)).normal).toEqual({ tags: ["op"], rack: 4, seen: 1, brief: null });
    await own("PUT", path, { name: "first", normal: { tags: [], seen: 2 }, automatic: { n: 2 } });
    const { run_list, normal, automatic } = await fleet.api("GET", path);
    expect([run_list, normal, automatic]).toEqual([
      ["role[web]"],
      { tags: ["op"], rack: 4, seen: 2 },
      { n: 2 },
    ]);
  });

  test("cannot change what decides its secrets, by any route, and a refused save writes nothing", async () => {
    const { own, path } = await ownKey("climber");
    const wishes = [
      { chef_environment: "prod" },
      { run_list: ["db"] },
      { normal: { tags: ["db"] } },
      { normal: { db: { a: 1 } } },
    ];
    for (const wish of wishes) expect((await own("POST", path, wish)).status).toBe(403);
    await fleet.api("POST", path, {});
    const { body: before } = await own("GET", path);
    for (const wish of wishes) {
      expect((await own("PUT", `${path}/configuration`, wish)).status).toBe(403);
      expect(await own("PUT", path, { ...wish, automatic: { a: 1 } })).toMatchObject({
        status: 403,
        body: { error: [expect.stringContaining("--allow-node-edits")] },
      });
    }
    expect(await fleet.api("GET", path)).toEqual(before);
  });

  test("must have read the node, or name its tag, before it changes it", async () => {
    const { own, path } = await ownKey("blind");
    const { headers } = await fleet.request("POST", path, { normal: { rack: 4 } });
    expect((await own("PUT", path, {})).status).toBe(409);
    expect((await own("PUT", path, {}, { "if-match": headers.get("etag")! })).status).toBe(200);
  });

  test("reaches nothing else, and goes with its node", async () => {
    const { own, path } = await ownKey("alone");
    await Promise.all([own("POST", path, {}), fleet.api("POST", "/nodes/neighbour", {})]);
    const refused = await Promise.all([
      own("GET", "/nodes"),
      own("GET", "/environments/_default/nodes"),
      own("GET", "/nodes/neighbour"),
      own("GET", "/nodes/absent/runtime"),
      own("PUT", "/nodes/neighbour/runtime", {}),
      own("POST", "/nodes", { name: "absent" }),
      own("DELETE", path),
    ]);
    expect(refused.map(({ status }) => status)).toEqual(refused.map(() => 403));
    await fleet.api("DELETE", path);
    expect((await own("POST", path, {})).status).toBe(401);
  });
});
