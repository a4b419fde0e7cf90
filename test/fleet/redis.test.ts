import { execFileSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { parseRedisUrl } from "../../shared/store/redis/address.ts";
import { connectRedis } from "../../shared/store/redis/connection.ts";
import { obtainRedisProgram } from "../../shared/store/private-redis/program.ts";
import { mosa } from "../support/cli.ts";
import { scratch } from "../support/files.ts";
import { startFleet } from "../support/fleet.ts";
import { startProxy } from "../support/proxy.ts";
import { startRedisProcess } from "../support/redis.ts";
import { freePort, Service } from "../support/service.ts";
import { awaiting, linesOf } from "../support/steps.ts";
import { until } from "../support/until.ts";

async function redisWith(...args: string[]) {
  const redis = await startRedisProcess(scratch(), args);
  onTestFinished(async () => {
    await redis.stop();
  });
  return redis;
}

async function clientOf(url: string) {
  const client = await connectRedis(parseRedisUrl(url));
  onTestFinished(() => client.disconnect());
  return client;
}

test.each([
  ["redis://h", { host: "h", port: 6379, db: 0 }],
  ["redis://:p%40ss:w@rd@[::1]:7000/3", { host: "::1", port: 7000, db: 3, password: "p@ss:w@rd" }],
  ["rediss://mosa:x@h", { username: "mosa", tls: {} }],
  ["unix:///run/my%20redis.sock", { path: "/run/my redis.sock" }],
  [
    "redis+sentinel://a,b:5000/main/1?sentinel-password=s",
    {
      name: "main",
      db: 1,
      sentinelPassword: "s",
      sentinels: [
        { host: "a", port: 26379 },
        { host: "b", port: 5000 },
      ],
    },
  ],
])("the address %s", (url, options) => expect(parseRedisUrl(url).options).toMatchObject(options));

test.each([
  ["redis://:hunter/2@h", "write / as %2F"],
  ["redis://:hunter%2@h", "%25"],
  ["redis://:hunter2@h/x", "database"],
  ["redis://:hunter2@h?tls=1", "parameters"],
  ["redis+sentinel://:hunter2@h", "master's name"],
  ["rediss://:hunter2@h?ca=/no/such/file", "ca file"],
])("the address %s is refused without being repeated", (url, cause) => {
  expect(() => parseRedisUrl(url)).toThrow(cause);
  expect(() => parseRedisUrl(url)).not.toThrow("hunter");
});

test("a fleet runs over TLS, as an ACL user that may touch only Mosa's keys", async () => {
  const directory = scratch();
  const [cert, key] = [join(directory, "cert.pem"), join(directory, "key.pem")];
  const subject = ["-subj", "/CN=redis", "-addext", "subjectAltName=IP:127.0.0.1"];
  const kind = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"];
  execFileSync("openssl", ["req", "-x509", ...kind, ...subject, "-keyout", key, "-out", cert], {
    stdio: "ignore",
  });
  const port = await freePort();
  const tls = [
    "--tls-port",
    `${port}`,
    "--tls-cert-file",
    cert,
    "--tls-key-file",
    key,
    "--tls-ca-cert-file",
    cert,
  ];
  const user = "mosa on >s3cret ~mosa:* &mosa:* +@all -@dangerous +info".split(" ");
  const redis = await redisWith(...tls, "--requirepass", "other", "--user", ...user);
  const files = `ca=${cert}&cert=${cert}&key=${key}`;

  const fleet = await startFleet({
    agents: ["a"],
    redis: { ...redis, url: `rediss://mosa:s3cret@127.0.0.1:${port}?${files}` },
  });
  expect(
    (await fleet.mosa(["rollout", "start", fleet.policy("node default { exec { 'true': } }"), "--yes"])).code,
  ).toBe(0);
  expect((await fleet.mosa(["backup", join(directory, "backup")])).code).toBe(0);
  expect(await (await clientOf(`redis://:other@127.0.0.1:${redis.port}`)).call("ACL", "LOG")).toEqual([]);

  const refusal = async (url: string) => (await mosa(["worker", "--redis", url])).stderr;
  expect(await refusal(`rediss://mosa:wrong@127.0.0.1:${port}?${files}`)).toContain(
    "refuses the user name or password",
  );
  expect(await refusal(`rediss://mosa:s3cret@127.0.0.1:${port}`)).toMatch(/self.signed certificate/);
});

test("start-up refuses a Redis that evicts and data of a newer format, and warns of one that does not persist", async () => {
  const { url } = await redisWith("--maxmemory-policy", "allkeys-lru");
  const client = await clientOf(url);
  const start = ["controller", "--data", scratch(), "--listen", "127.0.0.1:0", "--redis", url];
  expect((await mosa(start)).stderr).toMatch(/^error: .*allkeys-lru\. Set it to noeviction\.\n$/);

  await client.config("SET", "maxmemory-policy", "noeviction");
  await client.hset("mosa:format", "data", 99);
  const { code, stderr } = await mosa(start);
  expect([code, await client.keys("*")]).toEqual([1, ["mosa:format"]]);
  expect(stderr).toContain("Redis does not persist");
  expect(stderr).toContain("error: Redis holds data of format 99");
});

test("while Redis is down, frozen or full the API answers 503, and all recovers by itself", async () => {
  const redis = await redisWith("--appendonly", "yes", "--appendfsync", "always");
  const fleet = await startFleet({ agents: ["a"], redis });
  await fleet.assign("node default { exec { 'true': } }");
  const limitMemory = (bytes: number) => fleet.store.redis.config("SET", "maxmemory", bytes);
  const outages: [() => unknown, () => unknown][] = [
    [() => limitMemory(1), () => limitMemory(0)],
    [() => redis.service.signal("SIGSTOP"), () => redis.service.signal("SIGCONT")],
    [() => redis.service.stop("SIGKILL"), () => redis.service.start()],
  ];
  for (const [begin, end] of outages) {
    await begin();
    const [write, ready, alive] = await Promise.all([
      fleet.request("POST", "/v1/runs", { nodes: ["a"] }),
      fleet.request("GET", "/readyz"),
      fleet.request("GET", "/healthz"),
    ]);
    expect([write.status, ready.status, alive.status]).toEqual([503, 503, 200]);
    expect(write.body.error[0]).toContain("Redis");
    expect(write.body.error[0]).toMatch(/connection to it is down|does not answer|OOM/);
    await end();
    await until("it is ready", async () => (await fleet.request("GET", "/readyz")).status === 200);
    expect((await fleet.run("a")).state).toBe("changed");
  }

  await redis.service.stop("SIGKILL");
  await fleet.agents.get("a")!.stop();
  redis.service.start();
  await until(
    "an agent that left meanwhile counts as away",
    async () => !(await fleet.api("GET", "/v1/nodes/a")).connected,
    20_000,
  );
});

test("after a Sentinel failover that loses the last writes, the journal keeps a step from running twice", async () => {
  const directory = scratch();
  const master = await redisWith("--repl-diskless-sync-delay", "0");
  const replication = await startProxy(master.url);
  onTestFinished(() => replication.close());
  const port = await freePort();
  const replica = await redisWith("--replicaof", "127.0.0.1", new URL(replication.url).port);
  const settings = [`port ${port}`, "bind 127.0.0.1", `sentinel monitor main 127.0.0.1 ${master.port} 1`];
  writeFileSync(
    join(directory, "sentinel.conf"),
    [...settings, "sentinel down-after-milliseconds main 1000", ""].join("\n"),
  );
  const replicaClient = await clientOf(replica.url);
  await until("the replica has caught up", async () =>
    (await replicaClient.info()).includes("master_link_status:up"),
  );
  const program = await obtainRedisProgram(console.error);
  const sentinel = new Service(program.path, [join(directory, "sentinel.conf"), "--sentinel"], program.env);
  onTestFinished(async () => {
    await sentinel.stop("SIGKILL");
  });
  await sentinel.printed(/\+slave/);

  const fleet = await startFleet({
    agents: ["a"],
    redis: { ...master, url: `redis+sentinel://127.0.0.1:${port}/main` },
  });
  const ledger = join(directory, "ledger");
  await fleet.assign(`node default {
    exec { 'hold': command => 'touch ${directory}/begun; ${awaiting(`${directory}/go`)}' }
    exec { 'once': command => 'echo once >> ${ledger}', depends => exec['hold'] }
  }`);
  const id = await fleet.queue("a");
  await until("the first stage runs", () => existsSync(`${directory}/begun`));
  await until("the replica knows", async () =>
    (await replicaClient.hget("mosa:runs", id))?.includes('"state":"applying"'),
  );

  replication.stall();
  writeFileSync(`${directory}/go`, "");
  expect((await fleet.ended(id)).state).toBe("changed");
  await master.stop();
  replication.cut();
  expect(await replicaClient.hget("mosa:runs", id)).toContain('"state":"applying"');

  await sentinel.printed(/\+switch-master/);
  expect((await fleet.ended(id)).state).toBe("changed");
  expect(linesOf(ledger)).toEqual(["once"]);
  expect((await fleet.run("a")).state).toBe("changed");
});
