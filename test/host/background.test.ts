import { chmodSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { STOPPED } from "../../shared/protocol/stage-progress.ts";
import { Sandbox, states, step } from "./harness.ts";

/** A sandbox, and a step that waits in the background and then fails, since its `service` starts nothing. */
function waitingFor(time: string) {
  const box = new Sandbox({ service: "#!/bin/sh\necho $2 >> ledger" });
  chmodSync(box.path("service"), 0o755);
  const command = ["mosa:init-script", "start", "mosa-test-missing", `min_uptime=${time}`];
  return { box, waiter: step("waiter", { command, env: { PATH: box.root } }) };
}

describe("a builtin that waits in the background", () => {
  test("lets the later steps run once its change is made, and is interrupted with its run", async () => {
    const { box, waiter } = waitingFor("10m");
    const stopping = new AbortController();
    const results = await box.execute(
      [waiter, step("echo later >> ledger")],
      {},
      { signal: stopping.signal, onResult: () => stopping.abort() },
    );
    expect(box.read("ledger")).toBe("start\nlater\n");
    expect(results).toMatchObject([{ state: "interrupted", reason: STOPPED }, { state: "changed" }]);
  });

  test("keeps its stage open until it has a result, which the journal then has", async () => {
    const { box, waiter } = waitingFor("200ms");
    const steps = [waiter, step("true")];
    const results = await box.execute(steps, { run: "r" });
    expect(states(results)).toEqual(["failed", "changed"]);
    expect(results[0].reason).toBe("mosa-test-missing is not running 200ms after its start");
    expect(await box.execute(steps, { run: "r" })).toEqual(results);
  });

  test("is still bound by its timeout", async () => {
    const { box, waiter } = waitingFor("10m");
    expect(await box.execute([{ ...waiter, timeoutMs: 200 }])).toMatchObject([
      { state: "failed", reason: "timed out after 200ms" },
    ]);
  });
});
