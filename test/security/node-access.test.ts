import { once } from "node:events";
import { Agent, request } from "node:http";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { CLOSE, CONTENT_PATH, ENROL_PATH } from "../../shared/protocol/agent-protocol.ts";
import { sha256 } from "../../shared/protocol/hash.ts";
import { ApiClient } from "../support/api-client.ts";
import { Fleet } from "../support/fleet.ts";
import { createToken, enrolled, FakeAgent, HELLO } from "./support.ts";

let fleet: Fleet;
beforeAll(async () => {
  fleet = await Fleet.start();
});
afterAll(() => fleet.stop());

test("a node in the middle of a run gets only the content of the stage that it is executing", async () => {
  const files = Object.fromEntries(
    ["now", "later", "unused"].map((name) => [name, `${name}\n`.repeat(100_000)]),
  );
  const site = `node default {
    exec { 'first': command => 'cat', stdin => source('now') }
    exec { 'second': command => 'cat', stdin => source('later'), depends => exec['first'] }
  }`;
  const token = await enrolled(fleet, "reader");
  const agent = await FakeAgent.connect(fleet.url, token);
  await fleet.assign({ "site.ms": site, ...files }, ["reader"]);
  await fleet.queue("reader");
  expect((await agent.observe()).type).toBe("stage");

  const fetched = Object.values(files).map((content) =>
    fleet.request("GET", `${CONTENT_PATH}/${sha256(content)}`, undefined, { token }),
  );
  expect((await Promise.all(fetched)).map(({ status }) => status)).toEqual([200, 404, 404]);
});

test("an agent cannot name observations that the server did not offer it", async () => {
  const agent = await FakeAgent.connect(fleet.url, await enrolled(fleet, "namer"));
  await fleet.assign("node default { }", ["namer"]);
  const id = await fleet.queue("namer");
  const { key, stored } = await agent.next("observe");
  const other = stored!.replace(/./g, "0");
  agent.send({ type: "observed", key, facts: HELLO.facts, owed: [], observations: other });
  expect(await fleet.ended(id)).toMatchObject({
    state: "failed",
    reason: "Its agent referred to observations that are not stored.",
  });
});

test("a connection to another controller closes the node's older one, whose end does not disconnect the node", async () => {
  const credential = await enrolled(fleet, "mover");
  const second = await fleet.addController();
  const older = await FakeAgent.connect(second.url, credential);
  await FakeAgent.connect(fleet.url, credential);
  await expect.poll(() => older.socket.readyState, { timeout: 30_000 }).toBe(older.socket.CLOSED);
  expect((await older.closed).code).toBe(CLOSE.superseded);
  // By its exit, it has recorded the end of each of its connections.
  await second.service.stop();
  expect((await fleet.api("GET", "/v1/nodes/mover")).connected).toBe(true);
});

test("a join token's last use goes to one of the nodes whose requests are read at the same moment", async () => {
  const token = await createToken(fleet, { role: "join", uses: 1 });
  const agent = new Agent({ keepAlive: true });
  onTestFinished(() => agent.destroy());
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const statusOf = async (sent) => {
    const [response] = await once(sent, "response");
    await once(response.resume(), "end");
    return response.statusCode;
  };
  const names = ["racer-1", "racer-2", "racer-3"];
  // A server accepts new connections one at a time, which would keep the requests apart.
  await Promise.all(names.map(() => statusOf(request(`${fleet.url}/healthz`, { agent }).end())));

  fleet.controller.signal("SIGSTOP");
  const requests = names.map((name) =>
    request(fleet.url + ENROL_PATH, { agent, method: "POST", headers }).end(
      JSON.stringify({ name, credentialHash: sha256(name) }),
    ),
  );
  await Promise.all(requests.map((sent) => once(sent, "finish")));
  fleet.controller.signal("SIGCONT");
  expect((await Promise.all(requests.map(statusOf))).toSorted((a, b) => a - b)).toEqual([200, 403, 403]);
});

test("a run's nodes() finds no node beyond the reach of the token that pushed its policy", async () => {
  await FakeAgent.connect(fleet.url, await enrolled(fleet, "prod-1", { environments: ["prod"] }));
  const agent = await FakeAgent.connect(fleet.url, await enrolled(fleet, "dev-1", { environments: ["dev"] }));
  const operator = Object.assign(new ApiClient(), {
    url: fleet.url,
    token: await createToken(fleet, { role: "operator", environments: ["dev"] }),
  });
  const site = "node default { exec { 'list': command => [for $peer in nodes('env=*'): $peer.name] } }";
  await operator.api("POST", "/v1/rollouts", { revision: await operator.push(site, "dev") });
  expect((await agent.observe()).order.steps).toMatchObject([{ command: ["dev-1"] }]);
});
