import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createToken } from "../security/support.ts";
import { mosa } from "../support/cli.ts";
import { scratch } from "../support/files.ts";
import { Fleet } from "../support/fleet.ts";
import { startServer } from "../support/server.ts";
import { until } from "../support/until.ts";
import { addStoredNodes } from "./stored-nodes.ts";
import { samplesOf } from "./prometheus.ts";

describe("a controller with public metrics", () => {
  let fleet: Fleet;
  beforeAll(async () => {
    fleet = await Fleet.start({ workers: 0, agents: ["solo"], controllerArgs: ["--public-metrics"] });
  });
  afterAll(() => fleet.stop());

  const scrape = async () =>
    samplesOf((await fleet.request("GET", "/metrics", undefined, { token: null })).body);

  test("shows work that waits for lack of a worker, and then the worker and its errors", async () => {
    await fleet.assign("node default { if $node.name == 'solo' { $x = $facts.no_such_fact } }");
    const run = await fleet.queue("solo");
    await until(
      "the job has waited",
      async () => (await scrape())['mosa_queue_oldest_wait_seconds{queue="evaluations"}']! > 0.2,
    );
    expect(await scrape()).toMatchObject({
      'mosa_queue_depth{queue="evaluations"}': 1,
      mosa_workers: 0,
      mosa_runs_pending: 1,
    });

    const worker = fleet.addWorker(["--metrics-listen", "127.0.0.1:0"]);
    expect((await fleet.ended(run)).state).toBe("failed");
    await until("the worker is counted", async () => (await scrape()).mosa_workers === 1);
    expect((await scrape())['mosa_queue_oldest_wait_seconds{queue="evaluations"}']).toBe(0);
    const [, port] = await worker.printed(/"port":(\d+)/);
    expect(samplesOf(await (await fetch(`http://127.0.0.1:${port}/metrics`)).text())).toMatchObject({
      'mosa_worker_stage_errors_total{stage="resolve"}': 1,
      'mosa_worker_stage_errors_total{stage="parse"}': 0,
      mosa_worker_failures_total: 0,
    });

    const second = await mosa([
      "worker",
      "--redis",
      fleet.redis.url,
      "--metrics-listen",
      `127.0.0.1:${port}`,
    ]);
    expect(second).toMatchObject({ code: 1, stderr: expect.stringContaining("the port is in use") });
    await worker.stop();
    expect((await scrape()).mosa_workers).toBe(0);
  });

  test("logs the run and the node of a run that ends", async () => {
    const [line] = await fleet.controller.printed(/^.*"msg":"run ended".*$/m);
    expect(JSON.parse(line)).toMatchObject({ node: "solo", run: expect.any(String), state: "failed" });
  });

  test("gains no series from more nodes or from unknown paths", async () => {
    await fleet.request("GET", "/nothing/0");
    await scrape();
    const before = Object.keys(await scrape());
    await addStoredNodes(fleet.store, 2000);
    for (const path of ["/nothing/1", "/nothing/2"]) await fleet.request("GET", path);
    await until("they are counted", async () => (await scrape())['mosa_nodes{state="failing"}'] === 22);
    expect(Object.keys(await scrape())).toEqual(before);
    expect(await scrape()).toMatchObject({ 'mosa_nodes{state="stale"}': 9, 'mosa_nodes{state="locked"}': 5 });
  });

  test("names nodes only to a token, and only those of its environments", async () => {
    const token = await createToken(fleet, { role: "metrics", environments: ["staging"] });
    const get = (path: string, holder: string | null = token) =>
      fleet.request("GET", path, undefined, { token: holder });
    expect((await get("/metrics/nodes", null)).status).toBe(401);
    expect((await get("/v1/discovery/prometheus", null)).status).toBe(401);

    const series = Object.keys(samplesOf((await get("/metrics/nodes")).body));
    expect(series.filter((name) => name.startsWith("mosa_node_info"))).toHaveLength(250);
    expect(series).toContain('mosa_node_state{node="web-00000",state="failing"}');
    expect((await get("/v1/discovery/prometheus?port=9100&select=tag=db")).body).toHaveLength(50);
    expect((await get("/v1/discovery/prometheus?select=nonsense")).status).toBe(400);
  });

  test("lists an agent without metrics only for a fixed port", async () => {
    expect(await fleet.api("GET", "/v1/discovery/prometheus")).toEqual([]);
    expect(await fleet.api("GET", "/v1/discovery/prometheus?port=9100&select=name=solo")).toEqual([
      { targets: ["127.0.0.1:9100"], labels: { node: "solo", environment: "_default", tags: "" } },
    ]);
  });

  test("an agent that cannot write its textfile says so at once", async () => {
    const state = scratch();
    const agent = await mosa([
      "agent",
      "--server",
      fleet.url,
      "--state",
      state,
      "--metrics-textfile",
      join(state, "no/mosa.prom"),
    ]);
    expect(agent).toMatchObject({ code: 1, stderr: expect.stringContaining("Cannot write metrics to") });
  });

  test("still answers without Redis, and leaves out the totals", async () => {
    await fleet.redis.stop();
    await until("it notices", async () => (await scrape()).mosa_store_up === 0);
    const samples = await scrape();
    expect(samples.mosa_nodes_connected).toBeUndefined();
    expect(samples.mosa_process_resident_memory_bytes).toBeGreaterThan(0);
  });
});

test("mosa server shows its worker's metrics too, to a token that reaches the whole fleet", async () => {
  const { url, env, run } = await startServer(scratch());
  const scrape = (token: string) =>
    fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${token}` } });
  const text = await (await scrape(env.MOSA_TOKEN)).text();
  expect(samplesOf(text)['mosa_worker_stage_duration_seconds_count{stage="plan"}']).toBe(0);
  const families = text.match(/^# TYPE \S+/gm)!;
  expect(new Set(families).size).toBe(families.length);

  expect((await fetch(`${url}/metrics`)).status).toBe(401);
  const limited = await run("token", "create", "--role", "metrics", "--env", "staging");
  expect((await scrape(limited.stdout.trim())).status).toBe(403);
});
