import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { childEnvironment, MOSA, mosa, ROOT, runProgram } from "../support/cli.ts";
import { scratch } from "../support/files.ts";
import { Service } from "../support/service.ts";
import { until } from "../support/until.ts";

/** The command lines of the processes that work in a directory. */
function processesIn(directory: string) {
  return readdirSync("/proc").flatMap((pid) => {
    try {
      const isThere = readlinkSync(`/proc/${pid}/cwd`).startsWith(directory);
      return isThere ? [readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ")] : [];
    } catch {
      return [];
    }
  });
}

function remainsIn(directory: string) {
  return [...readdirSync(directory), ...processesIn(directory)];
}

test("on a terminal it gives its tour, stays for the commands that it suggests, and ends at Ctrl-C", async () => {
  const [temporary, home] = [scratch(), scratch()];
  const env = {
    TMPDIR: join(temporary, "it's here"),
    HOME: home,
    // Where no Redis is installed, the downloaded one is the only thing that the demo keeps.
    XDG_CACHE_HOME: process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"),
    NO_COLOR: "1",
    MOSA_REDIS: "redis://",
    MOSA_TLS: "1",
  };
  mkdirSync(env.TMPDIR);
  const terminal = spawn("script", ["-qefc", `exec ${process.execPath} ${MOSA} demo`, "/dev/null"], {
    env: childEnvironment(env),
  });
  onTestFinished(() => void terminal.kill());
  let screen = "";
  terminal.stdout.on("data", (text) => (screen += String(text).replaceAll("\r", "")));
  await until(
    "the tour is over",
    () => screen.endsWith("mosa rollout start policy\n") || terminal.exitCode !== null,
    240_000,
  );

  expect(screen).toMatch(
    /Hello from web-5[^]*changed nothing[^]*halted: 1 failed, 4 pending[^]*All five answer again[^]*has left all five nodes/,
  );
  expect(screen).toMatch(/^5 nodes: 1 change/m);
  const running = processesIn(temporary);
  const count = (word: RegExp) => running.filter((line) => word.test(line)).length;
  expect([/--unixsocket /, / controller /, / worker /, / agent /, /server\.mjs/].map(count)).toEqual([
    1, 1, 1, 5, 5,
  ]);
  expect((await fetch(/http:\S+#token=mosa_\w+/.exec(screen)![0])).status).toBe(200);

  const suggested = screen.split("another terminal:")[1]!.replace(/start policy\n$/, "start policy --yes");
  const tried = await runProgram("bash", ["-ec", suggested]);
  expect(tried, tried.stderr).toMatchObject({ code: 0 });
  expect(tried.stdout).toMatch(/Howdy from web-1[^]*web-2: would change[^]*is done: 4 changed, 1 unchanged/);

  terminal.stdin.write("\x03");
  expect(await once(terminal, "exit")).toEqual([0, null]);
  expect([...remainsIn(env.TMPDIR), ...readdirSync(home)]).toEqual([]);
}, 400_000);

test.each([
  ["SIGTERM", 143],
  ["SIGHUP", 129],
  ["SIGKILL", null],
] as const)("%s leaves nothing behind", async (signal, code) => {
  const TMPDIR = scratch();
  const demo = Service.mosa(["demo"], { TMPDIR });
  onTestFinished(() => demo.signal("SIGTERM"));
  await until("the controller runs", () => processesIn(TMPDIR).some((line) => line.includes("controller")));
  expect(await demo.stop(signal)).toBe(code);
  if (signal === "SIGKILL") await until("all is gone", () => remainsIn(TMPDIR).length === 0);
  expect(remainsIn(TMPDIR)).toEqual([]);
});

test("it fails, and still cleans up, if an app does not answer as it should", async () => {
  const [copy, TMPDIR] = [scratch(), scratch()];
  for (const part of ["dist", "docs/examples/web-app"])
    cpSync(ROOT + part, join(copy, part), { recursive: true });
  const manifest = join(copy, "docs/examples/web-app/site.ms");
  writeFileSync(manifest, readFileSync(manifest, "utf8").replace("'Hello'", "'Bye'"));
  const { code, stderr } = await runProgram(process.execPath, [join(copy, "dist/mosa.js"), "demo"], {
    env: { TMPDIR },
  });
  expect(stderr).toContain("error: The demo expects that web-1 answers with its own name");
  expect([code, remainsIn(TMPDIR)]).toEqual([1, []]);
}, 200_000);

test("a temporary directory that cannot be made is one clear line", async () => {
  const { code, stderr } = await mosa(["demo"], { env: { TMPDIR: "/dev/null/none" } });
  expect([code, stderr]).toEqual([
    1,
    expect.stringMatching(/^error: Cannot make a temporary directory: .*\n$/),
  ]);
});
