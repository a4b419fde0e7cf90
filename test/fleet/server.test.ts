import { readdirSync, readlinkSync, statSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { mosa } from "../support/cli.ts";
import { scratch } from "../support/files.ts";
import { startServer } from "../support/server.ts";
import { freePort } from "../support/service.ts";
import { until } from "../support/until.ts";

function processesIn(directory: string) {
  return readdirSync("/proc").flatMap((pid) => {
    try {
      return readlinkSync(`/proc/${pid}/cwd`) === directory ? [Number(pid)] : [];
    } catch {
      return [];
    }
  });
}

test("the first start writes private tokens, and SIGTERM leaves no process, however long the directory's path", async () => {
  const data = join(
    scratch(),
    "a directory with spaces and a name that is far too long for the path of a Unix socket, 100%",
  );
  const { service, run } = await startServer(data);
  for (const file of ["admin.token", "join.token"])
    expect(statSync(join(data, file)).mode & 0o777).toBe(0o600);
  expect(await run("runs", "list")).toMatchObject({ code: 0, stdout: "No runs.\n" });
  expect((await mosa(["server", "--data", data])).stderr).toMatch(
    /^error: .*another server is using it\.\n$/,
  );
  expect(processesIn(join(data, "redis"))).toHaveLength(1);
  expect(await service.stop()).toBe(0);
  expect(processesIn(join(data, "redis"))).toEqual([]);
});

test("a killed server starts again with its data, whether its Redis lived on, froze or died too", async () => {
  const data = scratch();
  const { service, run } = await startServer(data);
  for (const [index, signal] of ["SIGCONT", "SIGSTOP", "SIGKILL"].entries()) {
    expect((await run("node", "create", `node-${index}`)).code).toBe(0);
    const [redis] = processesIn(join(data, "redis"));
    await service.stop("SIGKILL");
    process.kill(redis!, signal);
    await service.start().printed(/worker started/);
    expect(JSON.parse((await run("node", "list", "--json")).stdout)).toHaveLength(index + 1);
    expect(processesIn(join(data, "redis"))).toHaveLength(1);
  }

  process.kill(processesIn(join(data, "redis"))[0]!, "SIGKILL");
  await service.printed(/Redis has died/);
  await until("its Redis is back", async () => (await run("node", "show", "node-2")).code === 0);
});

test("each common start-up error gets one line", async () => {
  const data = scratch();
  const { url, env, service } = await startServer(data);
  const closed = await freePort();
  const mute = createServer(() => {}).listen(await freePort(), "127.0.0.1");
  onTestFinished(() => void mute.close());
  const mutePort = await until("it listens", () => (mute.address() as { port: number }).port);
  const agent = ["agent", "--server", url, "--name", "a", "--state", scratch(), "--join-token-file"];

  const cases: [string[], Record<string, string>, string][] = [
    [["plan", "/no/such/policy"], {}, "/no/such/policy"],
    [["rollout", "start", "/no/such/policy", "--yes"], env, "/no/such/policy"],
    [["server", "--data", scratch(), "--listen", new URL(url).host], {}, "the port is in use"],
    [["runs", "list"], { ...env, MOSA_TOKEN: "wrong" }, "token"],
    [["runs", "list"], { ...env, MOSA_URL: `http://127.0.0.1:${closed}` }, "nothing is listening there"],
    [[...agent, join(scratch({ token: "wrong" }), "token")], {}, "token"],
    [[...agent, "/no/such/file"], {}, "no such file"],
    [
      ["worker", "--redis", `redis://:hunter2@127.0.0.1:${closed}`],
      {},
      `Redis at 127.0.0.1:${closed}: nothing is listening`,
    ],
    [["controller", "--data", data, "--redis", `redis://127.0.0.1:${mutePort}`], {}, "Cannot reach Redis"],
    [["worker", "--redis", "localhost:6379"], {}, "The Redis address is wrong"],
  ];
  await Promise.all(
    cases.map(async ([args, variables, cause]) => {
      const { code, stderr } = await mosa([...args], { env: variables });
      const lines = stderr.split("\n").filter((line) => line !== "" && !line.includes('"level":"info"'));
      expect({ code, lines }, args.join(" ")).toEqual({ code: 1, lines: [expect.stringContaining(cause)] });
    }),
  );
  // A refused agent must leave no socket that would hold the server up.
  expect(await service.stop()).toBe(0);
});
