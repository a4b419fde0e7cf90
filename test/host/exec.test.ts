import { writeFileSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { KEPT_CHARACTERS, LIVE_CHARACTERS } from "../../shared/host/executor/output.ts";
import { sha256 } from "../../shared/protocol/hash.ts";
import { until } from "../support/until.ts";
import { awaiting, isRunning, Sandbox, states, step, unless } from "./harness.ts";

describe("a command", () => {
  test("runs in bash with its input, environment and directory, and both streams are kept in order", async () => {
    const box = new Sandbox();
    const command = '[[ -n $BASH_VERSION ]] && cat /dev/stdin; echo "$GREETING" > /dev/stderr; pwd';
    const [result] = await box.execute([
      step("all", { command, stdin: "in\n", env: { GREETING: "it's $(x)" } }),
    ]);
    expect(result).toMatchObject({ state: "changed", exit: 0, output: `in\nit's $(x)\n${box.root}\n` });
    expect(box.live).toBe(result.output);
  });

  test("given as a list meets no shell", async () => {
    const words = ["$(touch hit)", "a b", "-n", "*", "", "x\ny"];
    const [result] = await new Sandbox().execute([step("list", { command: ["printf", "<%s>", ...words] })]);
    expect(result.output).toBe(words.map((word) => `<${word}>`).join(""));
  });

  test("is told its run, and does not inherit Mosa's own settings", async () => {
    vi.stubEnv("MOSA_TOKEN", "private");
    const [result] = await new Sandbox()
      .execute([step('echo "[$MOSA_TOKEN] $MOSA_RUN"')])
      .finally(() => vi.unstubAllEnvs());
    expect(result.output).toBe("[] run-1\n");
  });

  test("succeeds by its returns, and a failure stops no independent step", async () => {
    const results = await new Sandbox().execute([
      step("exit 3"),
      step("exit 4", { returns: [0, 4] }),
      step("true", { returns: [1] }),
      step("kill -KILL $$"),
    ]);
    expect(results.map(({ state, exit }) => [state, exit])).toEqual([
      ["failed", 3],
      ["changed", 4],
      ["failed", 0],
      ["failed", 137],
    ]);
  });

  test.each([
    [{ command: ["no-such-program"] }, "cannot start 'no-such-program': no such program"],
    [{ cwd: "/no/such" }, "cannot start in /no/such: no such directory"],
    [{ user: "no-such-user" }, "there is no user 'no-such-user'"],
    [{ env: { "A=B": "c" } }, "'A=B' is no name for an environment variable"],
    [{ env: { A: "a\0b" } }, "NUL"],
    [{ env: { A: "x".repeat(200_000) } }, "too long"],
    [{ command: ["mosa:nothing"] }, "no builtin 'mosa:nothing'"],
    [{ stdin: { $blob: sha256("lost"), size: 4 } }, "no such content"],
  ])("that cannot start says why (%#)", async (fields, reason) => {
    const [result] = await new Sandbox().execute([step("true", fields)]);
    expect(result).toMatchObject({ state: "failed", exit: null, reason: expect.stringContaining(reason) });
  });

  test("gets large content by hash, only if it runs, and only if the hash is right", async () => {
    const content = Buffer.from([0, 255, 1]);
    const stdin = { $blob: sha256(content), size: 3 };
    const fetchBlob = vi.fn(async () => content);
    const steps = [
      step("od -An -tu1", { stdin }),
      step("skipped", { stdin, guards: [unless("true")] }),
      step("cat", { stdin: { $blob: sha256("other"), size: 5 } }),
    ];
    const results = await new Sandbox().execute(steps, {}, { fetchBlob });
    expect(results).toMatchObject([
      { output: "   0 255   1\n" },
      { state: "unchanged" },
      { reason: "its content arrived damaged" },
    ]);
    expect(fetchBlob).toHaveBeenCalledTimes(2);
  });

  test("is retried as often as declared", async () => {
    const box = new Sandbox();
    const results = await box.execute([
      step("echo >> a; [ $(wc -l < a) = 2 ]", { retries: 5 }),
      step("echo >> b; false", { retries: 1 }),
    ]);
    expect(states(results)).toEqual(["changed", "failed"]);
    expect([box.read("a"), box.read("b")]).toEqual(["\n\n", "\n\n"]);
    expect(results[0].output).toBe("[attempt 1 of 6 failed: exit status 1]\n");
  });

  test("that starts a daemon which keeps its output open ends at once, and the daemon lives and can print", async () => {
    const box = new Sandbox();
    const daemon = `${awaiting("go")}; for i in 1 2 3; do seq 50000 || exit; done; touch survived`;
    const [result] = await box.execute([step(`(${daemon}) & echo started`)]);
    expect(result).toMatchObject({ state: "changed", output: "started\n" });
    await box.execute([step("touch go")]);
    await until("the daemon has printed", () => box.read("survived") === "");
  });

  test("that times out is ended with its whole process group, even those that ignore SIGTERM", async () => {
    const box = new Sandbox();
    const command = `(trap '' TERM; echo $BASHPID > child; ${awaiting("never")}) & ${awaiting("never")}`;
    const [result] = await box.execute([step("slow", { command, timeoutMs: 3000 })]);
    expect(result).toMatchObject({ state: "failed", exit: null, reason: "timed out after 3s" });
    expect(box.read("child")).toMatch(/^\d+\n$/);
    await until("the child is gone", () => !isRunning(box.read("child")));
  });

  test("is interrupted by a cancel, may clean up, and the rest is skipped", async () => {
    const box = new Sandbox();
    const controller = new AbortController();
    const steps = [
      step(`trap 'echo bye; touch cleaned; exit' TERM; echo ready; ${awaiting("never")}`),
      step("touch later"),
    ];
    const results = await box.execute(
      steps,
      {},
      { signal: controller.signal, onOutput: () => controller.abort() },
    );
    expect(states(results)).toEqual(["interrupted", "skipped"]);
    expect([box.read("cleaned"), box.read("later")]).toEqual(["", undefined]);
  });

  test("with 1 GB of output keeps its head and tail, in flat memory", async () => {
    const box = new Sandbox();
    const before = process.memoryUsage.rss();
    let peak = before;
    const watch = setInterval(() => (peak = Math.max(peak, process.memoryUsage.rss())), 20);
    const [{ output }] = await box.execute([step("echo first; head -c 1000000000 /dev/zero; echo last")]);
    clearInterval(watch);
    expect(output).toMatch(/^first\n\0+\n\[… 999934475 characters left out …\]\n\0+last\n$/);
    expect(output.length).toBeLessThan(2 * KEPT_CHARACTERS + 100);
    expect(box.live.length).toBeLessThan(LIVE_CHARACTERS + 100);
    expect(peak - before).toBeLessThan(250e6);
  });

  test("may write a patch for its node", async () => {
    const results = await new Sandbox().execute([
      step(`echo '{"run_list": []}' > "$MOSA_NODE_PATCH"`),
      step("true"),
      step(`echo '[1' > "$MOSA_NODE_PATCH"`),
      step(`head -c 300000 /dev/zero > "$MOSA_NODE_PATCH"`),
    ]);
    expect(results.map(({ patch }) => patch)).toEqual([{ run_list: [] }, undefined, undefined, undefined]);
    expect(results.map(({ reason }) => reason)).toEqual([
      undefined,
      undefined,
      expect.stringContaining("not a JSON object"),
      expect.stringContaining("limit"),
    ]);
  });
});

describe("guards", () => {
  test("are asked again at the step's turn, and all must permit", async () => {
    const box = new Sandbox();
    const made = unless(`test -e ${box.path("made")}`);
    const results = await box.execute([
      step("touch made", { guards: [made] }),
      step("touch again", { guards: [unless("false"), made] }),
      step("touch after", { guards: [{ ...made, mode: "onlyif" }] }),
    ]);
    expect(states(results)).toEqual(["changed", "unchanged", "changed"]);
    expect(box.read("again")).toBeUndefined();
  });

  test("that cannot start or hang fail their step", async () => {
    const results = await new Sandbox().execute([
      step("a", { guards: [unless(["no-such-program"])] }),
      step("b", { guards: [unless("true", { cwd: "/no/such" })] }),
      step("c", { guards: [unless("sleep 60", { timeoutMs: 50 })] }),
    ]);
    expect(states(results)).toEqual(["failed", "failed", "failed"]);
    expect(results[2].reason).toBe("its guard cannot be asked: the command timed out after 50ms");
  });

  test("share shells, but nothing that one does reaches the next", async () => {
    const box = new Sandbox();
    const unruly = [
      "cd /tmp; export LEAK=1; set -e; exit 0",
      "cat",
      "echo 0; echo 0 >&2; false",
      "'",
      "exec true",
      "kill -KILL $$",
      "-x",
    ];
    const probes = unruly.flatMap((command) => [
      unless(command),
      unless(`[ -z "$LEAK" ] && [ "$PWD" = / ] # ${command.length}`),
    ]);
    probes.push(
      unless('[ "$A" = "x\'y" ] && [ -e .keep ]', { env: { A: "x'y" }, cwd: box.root }),
      unless(["test", "a b", "=", "a b"]),
    );
    const answers = await box.host().observe(
      probes.map(({ probe }) => probe),
      {},
    );
    const own = answers.filter((_, index) => index % 2 === 0 && index < 14).map(({ succeeds }) => succeeds);
    expect(own).toEqual([true, true, false, false, true, undefined, false]);
    expect(answers.filter((_, index) => index % 2 === 1 || index >= 14)).toEqual(
      Array(9).fill({ succeeds: true }),
    );
  });

  test("of an unknown kind give an error", async () => {
    const answers = await new Sandbox().host().observe(["constructor:x", "file:relative", "command=[]"], {});
    expect(answers.map(({ error }) => error)).toEqual([
      "this version of Mosa has no probe of kind 'constructor'",
      '"relative" is not an absolute path',
      expect.stringContaining("a string or a list of strings"),
    ]);
  });
});

describe("batches", () => {
  const command = [
    "sh",
    "-c",
    'echo "$*" >> calls; for name; do [ $name != bad ] || exit 9; touch $name; done',
    "sh",
  ];
  const install = (box: Sandbox, name: string, fields = {}) =>
    step(name, { command, batch: [name], guards: [unless(`test -e ${box.path(name)}`)], ...fields });

  test("merge the steps that are due and differ in nothing else", async () => {
    const box = new Sandbox({ b: "" });
    const results = await box.execute([
      install(box, "a"),
      step("true"),
      install(box, "b"),
      install(box, "c"),
      install(box, "d", { env: { X: "1" } }),
    ]);
    expect(box.read("calls")).toBe("a c\nd\n");
    expect(states(results)).toEqual(["changed", "changed", "unchanged", "changed", "changed"]);
  });

  test("that fail are tried singly, so the right step is blamed", async () => {
    const box = new Sandbox();
    const results = await box.execute(["a", "bad", "c"].map((name) => install(box, name)));
    expect(box.read("calls")).toBe("a bad c\nbad\nc\n");
    expect(results).toMatchObject([{ state: "changed" }, { state: "failed", exit: 9 }, { state: "changed" }]);
  });

  test("add their words to a shell command as data", async () => {
    const steps = ["a b", "$(id)"].map((word) => step(word, { command: "printf '<%s>'\n", batch: [word] }));
    expect((await new Sandbox().execute(steps))[0].output).toBe("<a b><$(id)>");
  });
});

test("parallel steps run side by side, and the rest one at a time in order", async () => {
  const box = new Sandbox();
  const results = await box.execute([
    step("sleep 0.1; echo 1 >> log"),
    step(`touch a; ${awaiting("b")}; echo p >> log`, { parallel: true }),
    step("echo 2 >> log"),
    step(`touch b; ${awaiting("a")}; echo p >> log`, { parallel: true }),
  ]);
  expect(states(results)).toEqual(Array(4).fill("changed"));
  expect(box.read("log")).toBe("1\np\np\n2\n");
});

describe("refreshes", () => {
  const restart = (fields = {}) =>
    step("restart", { command: "echo >> restarts", when: "refresh", refreshOnly: true, ...fields });
  const change = (name: string, fields = {}) => step(name, { refreshes: ["restart"], ...fields });

  test("run a step once for any number of changes, and not without one", async () => {
    const box = new Sandbox();
    expect(states(await box.execute([change("quiet", { guards: [unless("true")] }), restart()]))).toEqual([
      "unchanged",
      "unchanged",
    ]);
    await box.execute([change("true"), change(":"), restart()]);
    expect(box.read("restarts")).toBe("\n");
    expect(box.host().pendingRefreshes()).toEqual([]);
  });

  test("are saved before the change, and stay pending until they succeed", async () => {
    const box = new Sandbox();
    const [seen] = await box.execute([
      change(`cat ${box.state}/refreshes.json`),
      restart({ command: "false" }),
    ]);
    expect(seen.output).toBe('["restart"]\n');
    expect(box.host().pendingRefreshes()).toEqual(["restart"]);
    expect(states(await box.execute([restart()]))).toEqual(["changed"]);
    expect(box.host().pendingRefreshes()).toEqual([]);
  });

  test("are pending after a command that failed half-way, but not after one that never started", async () => {
    const box = new Sandbox();
    await box.execute([change("absent", { command: ["no-such-program"] })]);
    expect(box.host().pendingRefreshes()).toEqual([]);
    await box.execute([change("false"), change("absent", { command: ["no-such-program"] })]);
    expect(box.host().pendingRefreshes()).toEqual(["restart"]);
  });

  test("are settled by a guard that skips the step", async () => {
    const box = new Sandbox();
    await box.execute([change("true"), restart({ guards: [unless("true")] })]);
    expect([box.read("restarts"), box.host().pendingRefreshes()]).toEqual([undefined, []]);
  });
});

describe("a reboot", () => {
  const reboot = (box: Sandbox, fields = {}) =>
    step("reboot", {
      command: `cat ${box.state}/refreshes.json >> reboots; echo down`,
      reboot: true,
      refreshOnly: true,
      ...fields,
    });
  const kernel = step("true", { refreshes: ["reboot"] });

  async function goDown(box: Sandbox, steps: ReturnType<typeof step>[]) {
    const controller = new AbortController();
    return box.execute(
      steps,
      { run: "r" },
      { signal: controller.signal, onOutput: () => controller.abort() },
      box.host(box.bootId),
    );
  }

  test("settles its refresh first, and has succeeded when the boot id differs", async () => {
    const box = new Sandbox();
    const steps = [kernel, reboot(box)];
    await goDown(box, steps);
    writeFileSync(box.bootId, "second\n");
    expect(states(await box.execute(steps, { run: "r" }, {}, box.host(box.bootId)))).toEqual([
      "changed",
      "changed",
    ]);
    expect([box.read("reboots"), box.host().pendingRefreshes()]).toEqual(["[]\n", []]);
  });

  test("that does not happen in time fails, and is pending again", async () => {
    const box = new Sandbox();
    const [, result] = await box.execute([kernel, reboot(box, { timeoutMs: 3000 })]);
    expect(result).toMatchObject({ state: "failed", reason: "the machine did not reboot within 3s" });
    expect(box.host().pendingRefreshes()).toEqual(["reboot"]);
  });

  test("is not taken for done, nor repeated, when only the agent came back", async () => {
    const box = new Sandbox();
    await goDown(box, [kernel, reboot(box)]);
    const [result] = await box.execute(
      [reboot(box, { timeoutMs: 1 })],
      { run: "r" },
      {},
      box.host(box.bootId),
    );
    expect(result.state).toBe("failed");
    expect([box.read("reboots"), box.host().pendingRefreshes()]).toEqual(["[]\n", ["reboot"]]);
  });
});
