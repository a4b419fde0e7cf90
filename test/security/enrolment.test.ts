import { once } from "node:events";
import { afterAll, beforeAll, expect, test } from "vitest";
import type { TokenView } from "../../shared/protocol/api/access.ts";
import { CLOSE } from "../../shared/protocol/agent-protocol.ts";
import { ENROLMENTS } from "../../shared/store/records/nodes.ts";
import { CONNECTIONS } from "../../shared/store/records/presence.ts";
import { Transaction } from "../../shared/store/transaction.ts";
import { Fleet } from "../support/fleet.ts";
import { until } from "../support/until.ts";
import { createToken, enrol, enrolled, FakeAgent, HELLO } from "./support.ts";

let fleet: Fleet;
beforeAll(async () => {
  fleet = await Fleet.start({ workers: 0 });
});
afterAll(() => fleet.stop());

const joinToken = (limits: object = {}) => createToken(fleet, { role: "join", ...limits });

test("every join token expires", async () => {
  const token = await joinToken({ expiresInMs: 1 });
  await joinToken();
  const tokens = await until("one has expired", async () => {
    const { items } = await fleet.api("GET", "/v1/tokens");
    return items.some((item: TokenView) => item.expired) && items;
  });
  expect(
    tokens.filter((item: TokenView) => item.expiresAt === null).map((item: TokenView) => item.role),
  ).toEqual(["admin"]);
  expect(await enrol(fleet, token, "late")).toMatchObject({
    status: 401,
    error: expect.stringContaining("expired"),
  });
});

test("a join token admits only as many nodes as it has uses, also when they come at once", async () => {
  const token = await joinToken({ uses: 3 });
  const names = Array.from({ length: 10 }, (_, at) => `racer-${at}`);
  const answers = await Promise.all(names.map((name) => enrol(fleet, token, name)));
  expect(answers.filter(({ status }) => status === 200)).toHaveLength(3);
  expect(answers.filter(({ error }) => error?.includes("used up"))).toHaveLength(7);

  const winner = answers.findIndex(({ status }) => status === 200);
  expect((await enrol(fleet, token, names[winner]!, answers[winner]!.credential)).status).toBe(200);
});

test("a join token admits only names of its pattern, and presets their environment and tags", async () => {
  const token = await joinToken({ node: "web-*", environments: ["prod"], tags: ["web", "eu"] });
  expect((await enrol(fleet, token, "db-1")).error).toContain("is for 'web-*', not for 'db-1'");
  await enrol(fleet, token, "web-1");
  expect(await fleet.api("GET", "/nodes/web-1/configuration")).toMatchObject({
    chef_environment: "prod",
    normal: { tags: ["web", "eu"] },
  });
});

test("no join token takes over an enrolled name", async () => {
  await enrolled(fleet, "taken");
  expect((await enrol(fleet, await joinToken({ node: "taken" }), "taken")).status).toBe(409);
});

test("a name that was configured beforehand goes only to a token that names it, in its environment", async () => {
  const configuration = { name: "vault", chef_environment: "prod", normal: { tags: ["keys"] } };
  await fleet.api("POST", "/nodes/vault/configuration", configuration);
  for (const limits of [{}, { node: "vault*" }, { node: "vault", environments: ["dev"] }])
    expect((await enrol(fleet, await joinToken(limits), "vault")).status).toBe(403);

  expect((await enrol(fleet, await joinToken({ node: "vault" }), "vault")).status).toBe(200);
  expect(await fleet.api("GET", "/nodes/vault/configuration")).toMatchObject(configuration);
});

test("revoking or deleting a node drops its connection on another controller, and it cannot come back", async () => {
  const { url } = await fleet.addController();
  for (const [name, method, path] of [
    ["revoked", "POST", "/v1/nodes/revoked/revoke"],
    ["deleted", "DELETE", "/nodes/deleted"],
  ] as const) {
    const token = await joinToken({ node: name });
    const { credential } = await enrol(fleet, token, name);
    const agent = await FakeAgent.connect(url, credential);
    await fleet.api(method, path, method === "POST" ? {} : undefined);
    await agent.closed;
    await expect(FakeAgent.dial(url, credential)).rejects.toThrow("401");
    expect((await enrol(fleet, token, name, credential)).error).toContain("was revoked");
  }
});

test("a revoked node's connection is dropped also when no controller hears of it", async () => {
  const { url } = await fleet.addController(["--heartbeat", "1s"]);
  const agent = await FakeAgent.connect(url, await enrolled(fleet, "unheard"));
  // By then the controller has finished the work that the new connection triggered.
  await once(agent.socket, "ping");
  await fleet.store.commit(new Transaction().delete(ENROLMENTS, "unheard").delete(CONNECTIONS, "unheard"));
  expect((await agent.closed).code).toBe(CLOSE.superseded);
});

test("a revoked node's name needs a join token made since", async () => {
  const token = await joinToken({ node: "rebuilt" });
  await enrol(fleet, token, "rebuilt");
  await fleet.api("POST", "/v1/nodes/rebuilt/revoke", {});
  expect((await enrol(fleet, token, "rebuilt")).error).toContain("needs a new join token");
  expect((await enrol(fleet, await joinToken({ node: "rebuilt" }), "rebuilt")).status).toBe(200);
});

test("a socket that a revoked credential opened cannot speak for the name's next holder", async () => {
  const lurker = await FakeAgent.dial(fleet.url, await enrolled(fleet, "reborn"));
  await fleet.api("DELETE", "/nodes/reborn");
  await enrolled(fleet, "reborn");
  lurker.send(HELLO);
  expect((await lurker.closed).code).toBe(CLOSE.superseded);
});
