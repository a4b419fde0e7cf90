import { X509Certificate } from "node:crypto";
import { copyFileSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer, get } from "node:https";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { installLine } from "../../services/cli/access/install-line.ts";
import { Authority, type Credentials } from "../../services/controller/tls/authority.ts";
import { keepCertificateCurrent } from "../../services/controller/tls/transport.ts";
import { transportSettings } from "../../services/cli/services/transport-options.ts";
import { DAY } from "../../shared/protocol/duration.ts";
import { fingerprintIn } from "../../shared/protocol/token-text.ts";
import { callServer, verifiedConnection } from "../../shared/support/http-client.ts";
import { createLog } from "../../shared/support/log.ts";
import { connectPinned } from "../../shared/support/pinned-tls.ts";
import type { RedisStore } from "../../shared/store/redis/redis-store.ts";
import { Transaction } from "../../shared/store/transaction.ts";
import { mosa, runProgram } from "../support/cli.ts";
import { scratch } from "../support/files.ts";
import { Fleet } from "../support/fleet.ts";

let fleet: Fleet;
let fingerprint: string;
beforeAll(async () => {
  fleet = await Fleet.start({ workers: 0, controllerArgs: ["--tls-name", "mosa.test"] });
  fingerprint = fingerprintIn(fleet.token)!;
});
afterAll(() => fleet.stop());

/** The authority of some other fleet. */
function foreignAuthority(directory = scratch()) {
  const emptyStore = {
    read: async (table: unknown, id: string) => ({ table, id, text: null }),
    update: (decide: (transaction: Transaction) => unknown) => decide(new Transaction()),
  };
  return Authority.open(emptyStore as unknown as RedisStore, directory, false);
}

/** A server that counts the requests that reach it. */
async function serveWith(credentials: Credentials) {
  const served = { requests: 0, url: "", server: createServer(credentials) };
  served.server.on("request", (_, response) => response.end(`${++served.requests}`));
  await new Promise<void>((resolve) => served.server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => served.server.close().closeAllConnections());
  served.url = `https://127.0.0.1:${(served.server.address() as AddressInfo).port}`;
  return served;
}

const certificatesIn = (chain: string) => chain.split(/(?=-----BEGIN)/);

function passDays(days: number) {
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + days * DAY });
  onTestFinished(() => void vi.useRealTimers());
}

test.for([
  ["127.0.0.1", {}, "plain"],
  ["::1", {}, "plain"],
  ["localhost", { tls: true }, "authority"],
  ["0.0.0.0", {}, "authority"],
  ["::", {}, "authority"],
  ["127.0.0.1.example.com", {}, "authority"],
  ["0.0.0.0", { plainHttp: true }, "plain"],
  ["0.0.0.0", { tlsCert: "c", tlsKey: "k" }, "certificate"],
] as const)("listening on %s with %o is served as %s", ([host, options, kind]) => {
  expect(transportSettings(options, host).kind).toBe(kind);
});

test("options that contradict each other are refused", () => {
  expect(() => transportSettings({ plainHttp: true, tls: true }, "::")).toThrow("cannot go with");
  expect(() => transportSettings({ tlsCert: "c" }, "::")).toThrow("together");
});

test("tokens carry the authority's fingerprint, and login saves it", async () => {
  const token = (await fleet.mosa(["token", "create", "--role", "viewer"])).stdout.trim();
  expect(fingerprintIn(token)).toBe(readFileSync(join(fleet.data, "fingerprint"), "utf8").trim());
  const login = await mosa(["login", fleet.url, "--json"], {
    env: { XDG_CONFIG_HOME: scratch() },
    stdin: token,
  });
  expect(JSON.parse(login.stdout)).toMatchObject({ role: "viewer", fingerprint });
});

test("an ordinary client accepts the server with authority.crt, under each of its names", async () => {
  const ca = readFileSync(join(fleet.data, "authority.crt"));
  const statusAs = (servername?: string) =>
    new Promise((resolve, reject) => {
      get(`${fleet.url}/healthz`, { ca, servername, agent: false }, (response) =>
        resolve(response.resume().statusCode),
      ).on("error", reject);
    });
  expect([await statusAs(), await statusAs("mosa.test")]).toEqual([200, 200]);
  await expect(statusAs("other.test")).rejects.toThrow("altnames");
});

test("no token goes to a server with another certificate, even one that shows the true authority's beside it", async () => {
  const foreign = await (await foreignAuthority()).credentials(["127.0.0.1"]);
  const [own] = certificatesIn(foreign.cert);
  for (const cert of [foreign.cert, own!, own + readFileSync(join(fleet.data, "authority.crt"), "utf8")]) {
    const impostor = await serveWith({ ...foreign, cert });
    const call = callServer(
      { url: impostor.url, token: fleet.token, fingerprint },
      { method: "GET", path: "/" },
    );
    await expect(call).rejects.toThrow(`not from the authority with the fingerprint ${fingerprint}`);
    expect(impostor.requests).toBe(0);
    expect(await runProgram("sh", ["-c", installLine(impostor.url, fleet.token)])).toMatchObject({
      code: 1,
      stderr: "error: The server is not the one that the token names.\n",
    });
  }
});

test("a token with a fingerprint is not sent in the clear, and one without is not sent to an unknown authority", async () => {
  const inTheClear = verifiedConnection(
    { url: "http://mosa.test:8470", token: fleet.token, fingerprint },
    1000,
  );
  await expect(inTheClear).rejects.toThrow("not sent in the clear");
  const unpinned = callServer({ url: fleet.url, token: fleet.token }, { method: "GET", path: "/v1/whoami" });
  await expect(unpinned).rejects.toThrow("its certificate is not trusted");
});

test("an expired certificate is refused, and a running server renews it and its authority's under one fingerprint", async () => {
  const authority = await foreignAuthority();
  const latest = () => authority.credentials(["localhost"]);
  const first = await latest();
  expect(await latest()).toBe(first);
  const { server, url } = await serveWith(first);
  const connect = () => connectPinned(new URL(url), authority.fingerprint, 30_000);

  passDays(3000);
  await expect(connect()).rejects.toThrow("its certificate expired");
  await keepCertificateCurrent(server, { tls: { first, latest } }, createLog("test", "error")).stop();
  (await connect()).destroy();
  const renewedAuthority = new X509Certificate(certificatesIn((await latest()).cert)[1]!);
  expect(Date.parse(renewedAuthority.validTo)).toBeGreaterThan(Date.now() + 3000 * DAY);
});

test("a second controller serves with the same authority, and will not start without its key", async () => {
  const data = scratch();
  await expect(fleet.addController(["--tls", "--data", data])).rejects.toThrow(
    "Copy that file from the first",
  );
  copyFileSync(join(fleet.data, "authority.key"), join(data, "authority.key"));
  const { url } = await fleet.addController(["--tls", "--data", data]);

  const joinToken = join(data, "join.token");
  copyFileSync(join(fleet.data, "join.token"), joinToken);
  const agent = await fleet.addAgent("roamer", ["--join-token-file", joinToken]);
  await agent.stop();
  rmSync(joinToken);
  agent.args.push("--server", url);
  expect((await agent.start().printed(/"url":"([^"]+)","msg":"connected"/))[1]).toBe(url);
});

test("the operator's certificate is served, and tokens then carry no fingerprint", async () => {
  const data = scratch();
  const { cert, key } = await (await foreignAuthority(data)).credentials(["127.0.0.1"]);
  const [certFile, keyFile] = [join(data, "cert.pem"), join(data, "key.pem")];
  writeFileSync(certFile, cert);
  writeFileSync(keyFile, key);
  copyFileSync(join(fleet.data, "admin.token"), join(data, "admin.token"));
  const { url } = await fleet.addController(["--data", data, "--tls-cert", certFile, "--tls-key", keyFile]);

  const MOSA_TOKEN = readFileSync(join(data, "admin.token"), "utf8");
  const env = { MOSA_URL: url, MOSA_TOKEN, NODE_EXTRA_CA_CERTS: join(data, "authority.crt") };
  expect((await mosa(["token", "create", "--role", "join"], { env })).stdout).toMatch(/^mosa_[0-9a-z]+\n$/);
  expect(existsSync(join(data, "fingerprint"))).toBe(false);
});

test("an authority whose key is lost can be replaced, on request", async () => {
  const directory = scratch();
  const replaced = await Authority.open(fleet.store, directory, true);
  expect(replaced.fingerprint).not.toBe(fingerprint);
  expect((await Authority.open(fleet.store, directory, false)).fingerprint).toBe(replaced.fingerprint);
  await expect(Authority.open(fleet.store, fleet.data, false)).rejects.toThrow("is not its key");
});
