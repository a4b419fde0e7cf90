import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, cpSync, readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { HostBusyError } from "../../shared/protocol/host.ts";
import { childEnvironment, MOSA, ROOT } from "../support/cli.ts";
import { writeTree } from "../support/files.ts";
import { until } from "../support/until.ts";
import { awaiting, isRunning, Sandbox, states, step } from "./harness.ts";

/** Starts `mosa apply`, and gives what it has on record once a step has made the file `started`. */
async function startApply(box: Sandbox, declarations: string) {
  const child = spawn(process.execPath, [MOSA, ...box.declare(declarations).arguments("apply")], {
    env: childEnvironment(),
    stdio: "ignore",
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  await until("the step has started", () => box.read("started") !== undefined);
  const directory = join(box.state, "processes");
  const record = readdirSync(directory).find((name) => name.endsWith(".process"))!;
  const { run, pid } = JSON.parse(readFileSync(join(directory, record), "utf8"));
  async function crash() {
    child.kill("SIGKILL");
    await once(child, "exit");
  }
  return { run, supervisor: pid, mosa: child.pid, crash };
}

const waiter = (rest = "", settings = "") =>
  `exec { 'wait': cwd => '@/', command => 'echo >> started; ${awaiting("go")}; ${rest}', ${settings} }`;

describe("a repeated stage", () => {
  test("is answered from the journal, by a new agent and under another plan", async () => {
    const box = new Sandbox();
    const steps = [step("echo a >> ledger; echo said"), step("echo b >> ledger; exit 2")];
    const first = await box.execute(steps, { run: "r" });
    const again = await box.execute([...steps, step("echo c >> ledger")], {
      run: "r",
      plan: "other",
      index: 3,
    });
    expect(again.slice(0, 2)).toEqual(first);
    await box.execute(steps, { run: "next" });
    expect(box.read("ledger")).toBe("a\nb\nc\na\nb\n");
  });

  test("is answered past a line that a crash cut short", async () => {
    const box = new Sandbox();
    await box.execute([step("echo a >> ledger")], { run: "r" });
    appendFileSync(
      join(box.state, "journal", readdirSync(join(box.state, "journal"))[0]),
      '\n{"begin":["cut',
    );
    await box.execute([step("echo b >> ledger")], { run: "r" });
    await box.execute([step("echo a >> ledger"), step("echo b >> ledger")], { run: "r" });
    expect(box.read("ledger")).toBe("a\nb\n");
  });
});

describe("after a crash", () => {
  test("a step that died too is interrupted and not repeated, its refresh stays pending, and the rest goes on", async () => {
    const box = new Sandbox();
    const { run, supervisor, crash } = await startApply(
      box,
      `${waiter("", "notify => exec['restart']")} exec { 'restart': refresh_only => true }`,
    );
    await crash();
    process.kill(-supervisor, "SIGKILL");
    await until("the step is gone", () => !isRunning(supervisor));
    const results = await box.execute([step("wait", { command: "echo >> started" }), step("true")], { run });
    expect(states(results)).toEqual(["interrupted", "changed"]);
    expect([box.read("started"), box.host().pendingRefreshes()]).toEqual(["\n", ["restart"]]);
  });

  test.each([
    [0, "changed", []],
    [7, "failed", ["wait"]],
  ])(
    "a step that lives on keeps new work away, can print, and ends truthfully (exit %i)",
    async (exit, state, pending) => {
      const box = new Sandbox();
      const rest = `for i in 1 2 3; do seq 50000 || exit 99; done; cat > input; echo {} > $MOSA_NODE_PATCH; exit ${exit}`;
      const policy = `exec { 'true': notify => exec['wait'] } ${waiter(rest, "refresh_only => true, stdin => 'whole'")}`;
      const { run, supervisor, crash } = await startApply(box, policy);
      await crash();
      await expect(box.host().lock()).rejects.toThrow(
        `The step 'wait' of run ${run} is still running, as process ${supervisor}.`,
      );
      writeFileSync(box.path("go"), "");
      const results = await until("the lock is free", () => box.execute([step("wait")], { run }));
      expect(results).toMatchObject([{ state, exit, ...(exit === 0 && { patch: {} }) }]);
      expect([box.read("started"), box.read("input"), box.host().pendingRefreshes()]).toEqual([
        "\n",
        "whole",
        pending,
      ]);
      expect(readdirSync(join(box.state, "processes"))).toEqual([]);
    },
  );

  test("a step that lives on past its timeout is ended", async () => {
    const box = new Sandbox();
    const { run, supervisor, crash } = await startApply(box, waiter("", "timeout => '5s'"));
    await crash();
    const results = await until("the lock is free", () => box.execute([step("wait")], { run }));
    expect(results).toMatchObject([{ state: "failed", reason: "timed out after 5s" }]);
    await until("the step is gone", () => !isRunning(supervisor));
  });
});

describe("the lock", () => {
  test("names its holder, and is free once that was killed", async () => {
    const box = new Sandbox();
    const { mosa, crash } = await startApply(box, waiter());
    expect(await box.run("apply")).toMatchObject({
      code: 1,
      stderr: `error: Another run is in progress on this machine: process ${mosa} holds the lock.\n`,
    });
    expect((await box.run("plan")).code).toBe(0);
    await crash();
    writeFileSync(box.path("go"), "");
    await until("the lock is free", () => box.host().lock());
  });

  test("keeps out a second run of the same process, until it is released", async () => {
    const box = new Sandbox();
    const lock = await box.host().lock();
    await expect(box.host().lock()).rejects.toThrow(HostBusyError);
    lock.release();
    await box.host().lock();
    lock.release();
    await expect(box.host().lock()).rejects.toThrow(HostBusyError);
  });

  test("lets no two of many runs overlap", async () => {
    const box = new Sandbox().declare(`exec { 'echo in >> @/ledger; sleep 0.2; echo out >> @/ledger': }`);
    const runs = await Promise.all(Array.from({ length: 4 }, () => box.run("apply")));
    const succeeded = runs.filter(({ code }) => code === 0).length;
    expect(succeeded).toBeGreaterThan(0);
    expect(box.read("ledger")).toBe("in\nout\n".repeat(succeeded));
  });
});

describe("the state directory", () => {
  test("of format 1 is read", async () => {
    const box = new Sandbox();
    cpSync(`${ROOT}test/fixtures/state/format-1`, box.state, { recursive: true });
    expect(box.host().pendingRefreshes()).toEqual(["restart"]);
    const results = await box.execute(
      ["done", "cut off", "outlived"].map((name) => step(name)),
      { run: "sample" },
    );
    expect(results).toMatchObject([
      { state: "changed", output: "hello\n" },
      { state: "interrupted" },
      { state: "failed", exit: 3 },
    ]);
  });

  test("of a newer format is refused and left alone", async () => {
    const box = new Sandbox();
    writeTree(box.state, { format: "2\n" });
    await expect(box.host().lock()).rejects.toThrow("has format 2, and this version of Mosa reads format 1");
    expect(() => box.host().pendingRefreshes()).toThrow("has format 2");
    expect(readdirSync(box.state)).toEqual(["format"]);
  });

  test("with damaged refreshes says so, and forgets none", () => {
    const box = new Sandbox();
    writeTree(box.state, { "refreshes.json": '["a' });
    expect(() => box.host().pendingRefreshes()).toThrow("refreshes.json is damaged");
  });

  test("keeps the journals of the last 200 runs", async () => {
    const box = new Sandbox();
    const journal = join(box.state, "journal");
    for (let run = 1; run <= 205; run++)
      utimesSync(join(writeTree(journal, { [`${run}.jsonl`]: "" }), `${run}.jsonl`), run, run);
    await box.execute([step("true")]);
    expect(readdirSync(journal)).toHaveLength(201);
    expect(readdirSync(journal)).toContain("6.jsonl");
    expect(readFileSync(join(box.state, "format"), "utf8")).toBe("1\n");
  });
});
