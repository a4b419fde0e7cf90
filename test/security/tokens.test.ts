import { generateKeyPairSync } from "node:crypto";
import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import type { TokenView } from "../../shared/protocol/api/access.ts";
import { mosa } from "../support/cli.ts";
import { scratch } from "../support/files.ts";
import { Fleet } from "../support/fleet.ts";
import { until } from "../support/until.ts";
import { createToken, enrolled, redisContents } from "./support.ts";

let fleet: Fleet;
beforeAll(async () => {
  fleet = await Fleet.start({ workers: 0 });
});
afterAll(() => fleet.stop());

const whoami = (token: string) => fleet.request("GET", "/v1/whoami", undefined, { token });

test("a token is printed once, stored as a hash, listed, and dead as soon as it is revoked", async () => {
  const created = await fleet.mosa(["token", "create", "--name", "ci", "--role", "operator", "--env", "a,b"]);
  const token = created.stdout.trim();
  expect(token).toMatch(/^mosa_[0-9a-z]{40}$/);
  expect((await whoami(token)).body).toEqual({ name: "ci", role: "operator", environments: ["a", "b"] });

  const listed = (await fleet.mosa(["token", "list"])).stdout;
  expect(listed).toMatch(/^ci +operator +a,b +never +admin$/m);
  const stored = await redisContents(fleet);
  expect(stored).toContain('"name":"ci"');
  for (const secret of [token, fleet.token])
    expect(listed + stored + fleet.controller.output).not.toContain(secret.slice(5));

  expect((await fleet.mosa(["token", "revoke", "ci"])).code).toBe(0);
  expect((await whoami(token)).status).toBe(401);
  await createToken(fleet, { name: "ci", role: "admin" });
  expect((await whoami(token)).status).toBe(401);
});

test("an expired token is refused, and told why", async () => {
  const token = await createToken(fleet, { name: "brief", role: "viewer", expiresInMs: 1 });
  await until("it is listed as expired", async () =>
    (await fleet.api("GET", "/v1/tokens")).items.some(
      (item: TokenView) => item.name === "brief" && item.expired,
    ),
  );
  expect((await whoami(token)).body.error[0]).toContain("'brief' has expired");
});

const rsa = generateKeyPairSync("rsa", { modulusLength: 1024 });
const PRIVATE_KEY = rsa.privateKey.export({ type: "pkcs1", format: "pem" }).toString();
const PUBLIC_KEY = rsa.publicKey.export({ type: "pkcs1", format: "pem" }).toString();

test.for([
  [{}, "needs a role"],
  [{ role: "viewer", name: "admin" }, "a token named 'admin' already"],
  [{ role: "viewer", name: "mosa:setup" }, "pass for a part of Mosa"],
  [{ role: "viewer", uses: 1 }, "Only a join token"],
  [{ role: "join", environments: ["a", "b"] }, "one environment"],
  [{ role: "join", expiresInMs: 400 * 86_400_000 }, "at most 365d"],
  [{ role: "node", name: "web-1" }, "own Chef key"],
  [{ chefKey: PUBLIC_KEY }, "needs the name"],
  [{ chefKey: PRIVATE_KEY, name: "k" }, "public half"],
  [{ chefKey: "nonsense", name: "k" }, "RSA key"],
] as const)("a token that makes no sense is refused (%#)", async ([wish, message]) => {
  expect((await fleet.request("POST", "/v1/tokens", wish)).body.error[0]).toContain(message);
});

test("a Chef key stands for the node of its name, else for an operator, and its private key is never sent", async () => {
  await enrolled(fleet, "web-1");
  const file = join(scratch({ "client.pem": PRIVATE_KEY }), "client.pem");
  const created = await fleet.mosa(["token", "create", "--chef-key", file, "--name", "web-1", "--json"]);
  expect(JSON.parse(created.stdout)).toMatchObject({ kind: "chef-key", role: "node", token: null });
  expect((await fleet.api("POST", "/v1/tokens", { name: "alice", chefKey: PUBLIC_KEY })).role).toBe(
    "operator",
  );
  expect(await redisContents(fleet)).not.toContain("PRIVATE KEY");
});

test("an admin of one environment cannot make, see or revoke a token that reaches further", async () => {
  const token = await createToken(fleet, { name: "dev-admin", role: "admin", environments: ["dev"] });
  const ask = (method: string, path: string, body?: object) => fleet.request(method, path, body, { token });
  for (const wish of [
    { role: "viewer" },
    { role: "join" },
    { role: "viewer", environments: ["dev", "prod"] },
  ])
    expect((await ask("POST", "/v1/tokens", wish)).status).toBe(403);
  expect(
    (await ask("POST", "/v1/tokens", { name: "dev-ci", role: "operator", environments: ["dev"] })).status,
  ).toBe(200);
  expect((await ask("GET", "/v1/tokens")).body.items.map((item: TokenView) => item.name)).toEqual([
    "dev-admin",
    "dev-ci",
  ]);
  expect((await ask("DELETE", "/v1/tokens/admin")).status).toBe(403);
  expect((await ask("POST", "/v1/secrets/rotate-key", {})).status).toBe(403);
});

test("login saves a token that works, for its owner alone, and never sends it to another address", async () => {
  const env = { XDG_CONFIG_HOME: scratch() };
  const file = join(env.XDG_CONFIG_HOME, "mosa/login.json");
  expect((await mosa(["login", fleet.url], { env, stdin: "mosa_wrong\n" })).stderr).toContain(
    "does not accept",
  );
  expect(existsSync(file)).toBe(false);

  expect((await mosa(["login", fleet.url], { env, stdin: `${fleet.token}\r\n` })).stdout).toContain(
    "as 'admin'",
  );
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect((await mosa(["secret", "list"], { env })).stdout).toBe("No secrets in '_default'.\n");
  const elsewhere = await mosa(["secret", "list"], { env: { ...env, MOSA_URL: `${fleet.url}/other` } });
  expect(elsewhere.stderr).toContain(`The saved token is for ${fleet.url},`);

  await mosa(["login", "--forget"], { env });
  expect(existsSync(file)).toBe(false);
});

test("the audit log is paged and filtered, and shows each caller only what is theirs to see", async () => {
  await enrolled(fleet, "audited", { name: "door", environments: ["audit"] });
  for (const value of ["one", "two", "three"]) await fleet.api("PUT", "/v1/secrets/audit/s", { value });
  await fleet.api("PUT", "/v1/secrets/elsewhere/s", { value: "four" });

  const { stdout } = await fleet.mosa(["audit", "--env", "audit", "--action", "node", "--since", "1h"]);
  expect(stdout).toMatch(/^TIME .*\n\d{4}-\S+Z +door +node\.enrol +audited +audit\n$/);

  const token = await createToken(fleet, { role: "viewer", environments: ["audit"] });
  const page = async (query: string) =>
    (await fleet.request("GET", `/v1/audit?limit=2${query}`, undefined, { token })).body;
  const first = await page("");
  const second = await page(`&cursor=${first.next}`);
  expect([...first.items, ...second.items].map(({ action, detail }) => [action, detail])).toEqual([
    ["secret.set", "version 3"],
    ["secret.set", "version 2"],
    ["secret.set", "version 1"],
    ["node.enrol", null],
  ]);
  expect(second.next).toBeNull();
});

test("failed attempts are limited, while valid callers and new agents at the same address get through", async () => {
  const answers = await Promise.all(Array.from({ length: 100 }, (_, at) => whoami(`mosa_guess${at}`)));
  const limited = answers.filter(({ status }) => status === 429);
  expect(limited.length).toBeGreaterThan(50);
  expect(Number(limited[0]!.headers.get("retry-after"))).toBeGreaterThan(0);
  expect((await whoami(fleet.token)).status).toBe(200);
  expect((await fleet.addAgent("newcomer")).output).not.toContain("429");
  expect(fleet.controller.output).not.toContain("this node's credential");
});

test("whoever has the server's Redis can recover from revoking the last admin token", async () => {
  await fleet.api("DELETE", "/v1/tokens/admin");
  expect((await fleet.mosa(["token", "list"])).code).toBe(1);
  await mosa(["token", "recover", "--data", fleet.data, "--redis", fleet.redis.url]);
  fleet.token = readFileSync(join(fleet.data, "admin.token"), "utf8").trim();
  expect((await fleet.api("GET", "/v1/audit")).items[0]).toMatchObject({
    by: "mosa:recover",
    action: "token.create",
  });
});
