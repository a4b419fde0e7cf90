import { generateKeyPairSync } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { type IncomingMessage, request } from "node:http";
import { text } from "node:stream/consumers";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { signChef } from "../support/chef.ts";
import { Fleet } from "../support/fleet.ts";
import { ENVIRONMENT, type Ids, type Least, NODE, ROUTES, type Row } from "./route-table.ts";
import { createToken, enrolled } from "./support.ts";

interface Caller {
  title: string;
  role?: Least;
  token?: string;
  /** The name that it signs with, if it is a Chef key. */
  signer?: string;
  environments?: string[];
}

const ROLES_BY_RANK: (Least | undefined)[] = ["metrics", "viewer", "previewer", "operator", "admin"];
const ORGANIZATION = "/organizations/:organization";
// Short, since it signs a thousand requests.
const CHEF_KEY = generateKeyPairSync("rsa", { modulusLength: 1024 });
const PUBLIC_KEY = CHEF_KEY.publicKey.export({ type: "spki", format: "pem" });

const CALLS = Object.entries(ROUTES).flatMap(([route, row]) => {
  const [methods, url] = route.split(" ") as [string, string];
  const urls = row.chef ? [url, ORGANIZATION + url] : [url];
  return methods.split("|").flatMap((method) => urls.map((each) => ({ method, url: each, row })));
});
type Call = (typeof CALLS)[number];

let fleet: Fleet;
let ids: Ids;
let callers: Caller[];

beforeAll(async () => {
  fleet = await Fleet.start();
  ids = await fillEnvironment();
  callers = await everyKindOfCaller();
});
afterAll(() => fleet.stop());

async function fillEnvironment(): Promise<Ids> {
  const joinToken = join(fleet.directory, "join.token");
  writeFileSync(
    joinToken,
    await createToken(fleet, { name: "fortress-tokens", role: "join", environments: [ENVIRONMENT] }),
  );
  await fleet.addAgent(NODE, ["--join-token-file", joinToken]);
  await fleet.api("PUT", `/v1/secrets/${ENVIRONMENT}/fortress-secrets`, { value: "old" });
  const revision = await fleet.push("node default { exec { 'false': } }", ENVIRONMENT);
  const previews = (await fleet.api("POST", "/v1/previews", { revision })).id;
  const rollouts = (await fleet.api("POST", "/v1/rollouts", { revision })).id;
  const { nodes } = await fleet.api("GET", `/v1/rollouts/${rollouts}?waitMs=60000`);
  await fleet.api("POST", "/v1/schedules", ROUTES["POST /v1/schedules"]!.body);
  await fleet.api("POST", "/v1/schedules/fortress-schedules/pause", {});
  return { revisions: revision, previews, rollouts, runs: nodes[0].run };
}

async function everyKindOfCaller(): Promise<Caller[]> {
  const bearer = async (role: Least, environments?: string[]): Promise<Caller> => ({
    title: `${role}${environments ? ` of ${environments[0]}` : ""}`,
    role,
    token: await createToken(fleet, { role, environments }),
    environments,
  });
  const chef = async (signer: string, role: Least, environments?: string[]): Promise<Caller> => {
    await fleet.api("POST", "/v1/tokens", { name: signer, role, environments, chefKey: PUBLIC_KEY });
    return { title: `the Chef key ${signer}`, role, signer, environments };
  };
  const credential = readFileSync(join(fleet.directory, "state", NODE, "credential"), "utf8").trim();
  const neighbour = await enrolled(fleet, "neighbour");
  const created = await Promise.all([
    ...(["metrics", "viewer", "previewer", "operator", "admin", "join"] as const).map((role) => bearer(role)),
    bearer("operator", [ENVIRONMENT]),
    bearer("previewer", ["elsewhere"]),
    bearer("admin", ["elsewhere"]),
    chef("knife-viewer", "viewer"),
    chef("knife-admin", "admin"),
    chef("knife-elsewhere", "operator", ["elsewhere"]),
    chef(NODE, "node"),
    chef("neighbour", "node"),
  ]);
  return [
    { title: "nobody" },
    { title: "an unknown token", token: "mosa_unknown" },
    { title: "the node", role: "node", token: credential },
    { title: "another node", role: "node", token: neighbour },
    ...created,
  ];
}

function isOutsider({ environments }: Caller) {
  return environments?.includes(ENVIRONMENT) === false;
}

/** The refusal that the table requires, if any. */
function refusalFor(caller: Caller, { least, outsiders, chef }: Row) {
  const { role, signer, environments } = caller;
  if (least === "anyone") return undefined;
  if (role === undefined || (signer && !chef)) return 401;
  if (signer && role === "node") return chef === "own" && signer === NODE ? undefined : 403;
  const hasRole =
    role === least ||
    (ROLES_BY_RANK.includes(least) && ROLES_BY_RANK.indexOf(role) > ROLES_BY_RANK.indexOf(least));
  const isKeptOut =
    outsiders === "all-refused" ? environments : outsiders === "refused" && isOutsider(caller);
  return !hasRole || isKeptOut ? 403 : undefined;
}

function pathOf(url: string) {
  const fixed = { organization: "mosa", environment: ENVIRONMENT, hash: "0".repeat(64) };
  const kind = /(\w+)\/(?::environment\/)?:(?:id|name)/.exec(url)?.[1];
  const values: Record<string, string> = {
    ...fixed,
    id: ids[kind as keyof Ids],
    name: kind === "nodes" ? NODE : `fortress-${kind}`,
  };
  return url.replace("*", "").replace(/:(\w+)/g, (_, name) => values[name]!);
}

async function ask({ token, signer }: Caller, { method, url, row }: Call) {
  const path = pathOf(url);
  const body = row.body && JSON.stringify(typeof row.body === "function" ? row.body(ids) : row.body);
  const headers = {
    ...(signer && signChef({ key: CHEF_KEY.privateKey, name: signer, method, path, body })),
    ...(token && { authorization: `Bearer ${token}` }),
    ...(body && { "content-type": "application/json" }),
  };
  // Cheaper than `fetch`, which counts over two thousand requests.
  const answer = await new Promise<IncomingMessage>((resolve, reject) => {
    request(`${fleet.url}${path}?${row.query ?? ""}`, { method, headers }, resolve)
      .on("error", reject)
      .end(body);
  });
  // Past the limit of failed attempts, the same refusal has another status.
  return { status: answer.statusCode === 429 ? 401 : answer.statusCode!, text: await text(answer) };
}

test("every route of the built controller has a row, and every row a route", async () => {
  const spy = `import { subscribe } from "node:diagnostics_channel";
    subscribe("fastify.initialization", ({ fastify }) => fastify.addHook("onRoute", ({ method, url }) => {
      for (const each of [method].flat()) console.error("route", each, url);
    }));`;
  const controller = fleet.spawn(
    ["controller", "--data", fleet.data, "--redis", fleet.redis.url, "--listen", "127.0.0.1:0"],
    {
      NODE_OPTIONS: `--import=data:text/javascript;base64,${btoa(spy)}`,
    },
  );
  await controller.printed(/"msg":"listening"/);
  // Fastify answers HEAD with the route for GET.
  const routes = controller.output.match(/(?<=^route ).*/gm)!.map((route) => route.replace(/^HEAD/, "GET"));
  expect(new Set(routes)).toEqual(new Set(CALLS.map(({ method, url }) => `${method} ${url}`)));
});

test("each route refuses every caller that its row does not admit, and nothing changes", async () => {
  const before = await fleet.api("GET", "/v1/audit?limit=1");
  const wrong: string[] = [];
  for (const call of CALLS) {
    const refused = callers.filter((caller) => refusalFor(caller, call.row));
    for (const [at, { status }] of (
      await Promise.all(refused.map((caller) => ask(caller, call)))
    ).entries()) {
      if (status !== refusalFor(refused[at]!, call.row))
        wrong.push(`${call.method} ${call.url} by ${refused[at]!.title}: ${status}`);
    }
  }
  expect(wrong).toEqual([]);
  expect(await fleet.api("GET", "/v1/audit?limit=1")).toEqual(before);
});

test("each route serves every caller that its row admits, and lists nothing of another environment", async () => {
  const wrong: string[] = [];
  for (const call of CALLS) {
    const { statuses = [200], outsiders } = call.row;
    for (const caller of callers.filter((each) => !refusalFor(each, call.row))) {
      const { status, text } = await ask(caller, call);
      const isMisfiltered = outsiders === "filtered" && text.includes(ENVIRONMENT) === isOutsider(caller);
      if (!statuses.includes(status) || isMisfiltered)
        wrong.push(`${call.method} ${call.url} by ${caller.title}: ${status} ${text.slice(0, 200)}`);
    }
  }
  expect(wrong).toEqual([]);
});

test("the audit log names who made each kind of change above", async () => {
  const { items } = await fleet.api("GET", "/v1/audit?limit=1000&by=operator-*");
  const kinds = items.map(({ action }: { action: string }) => action.split(".")[0]);
  expect(new Set(kinds)).toEqual(new Set(["node", "secret", "run", "rollout", "schedule", "preview"]));
});
