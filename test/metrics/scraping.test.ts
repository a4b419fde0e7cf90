import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { writeTree } from "../support/files.ts";
import { Fleet } from "../support/fleet.ts";
import { describeWith } from "../support/programs.ts";
import { freePort, Service } from "../support/service.ts";
import { until } from "../support/until.ts";
import { Scenario } from "../rollouts/scenario.ts";
import { INFRA, PROMETHEUS, promtool, samplesOf } from "./prometheus.ts";

const SERVING = ["--metrics-listen", "127.0.0.1:0"];

describeWith("Prometheus", PROMETHEUS, "a fleet with two controllers", () => {
  let fleet: Fleet;
  let scenario: Scenario;
  let prometheus: Service | undefined;
  let prometheusUrl: string;
  let secondUrl: string;
  let workerPort: string;
  let halted: string;

  const portOf = async (service: Service) =>
    (await service.printed(/"port":(\d+),"msg":"serving metrics"/))[1]!;
  const scrape = async (url: string, path = "/metrics") =>
    (await fleet.request("GET", path, undefined, { url })).body;
  const scrapePort = async (port: string) => (await fetch(`http://127.0.0.1:${port}/metrics`)).text();
  const textfile = () => readFileSync(scenario.path("db.prom"), "utf8");

  async function query(
    expression: string,
  ): Promise<{ metric: Record<string, string>; value: [number, string] }[]> {
    const answer = await (
      await fetch(`${prometheusUrl}/api/v1/query?query=${encodeURIComponent(expression)}`)
    ).json();
    if (answer.status !== "success") throw new Error(answer.error);
    return answer.data.result;
  }

  /** The shipped configuration, with this fleet's addresses and shorter intervals. */
  async function startPrometheus() {
    const hosts = [fleet.url, secondUrl].map((url) => new URL(url).host);
    const configuration = readFileSync(`${INFRA}/prometheus/prometheus.yml`, "utf8")
      .replace('["127.0.0.1:8470"]', JSON.stringify(hosts))
      .replaceAll("127.0.0.1:8470", hosts[0]!)
      .replace("8471", workerPort)
      .replace(/_interval: \w+/g, "_interval: 2s");
    const directory = writeTree(join(fleet.directory, "prometheus"), {
      "prometheus.yml": configuration,
      "alerts.yml": readFileSync(`${INFRA}/prometheus/alerts.yml`),
      "mosa.token": (await fleet.mosa(["token", "create", "--name", "prometheus", "--role", "metrics"]))
        .stdout,
    });
    const address = `127.0.0.1:${await freePort()}`;
    prometheusUrl = `http://${address}`;
    prometheus = new Service(PROMETHEUS!, [
      `--config.file=${directory}/prometheus.yml`,
      `--storage.tsdb.path=${directory}/data`,
      `--web.listen-address=${address}`,
    ]);
  }

  // It ends with web-1 failing in a halted rollout, web-2 drifted, db converged, and two nodes without agents.
  beforeAll(async () => {
    fleet = await Fleet.start({ workers: 0 });
    scenario = new Scenario(fleet, "metrics");
    [workerPort, { url: secondUrl }] = await Promise.all([
      portOf(fleet.addWorker(SERVING)),
      fleet.addController(),
    ]);
    await Promise.all([
      fleet.addAgent("web-1", SERVING),
      fleet.addAgent("web-2", [...SERVING, "--server", secondUrl]),
      fleet.addAgent("db", ["--metrics-textfile", scenario.path("db.prom"), "--server", secondUrl]),
    ]);
    await fleet.api("PUT", "/nodes/web-1/configuration", { name: "web-1", normal: { tags: ["web", "eu"] } });
    await startPrometheus();

    await scenario.roll(scenario.policy("1"), { canary: 0, batch: "100%", health: "true" });
    halted = (await scenario.roll(scenario.policy("2", "exec { 'exit 3': }"), { select: "name=web-*" })).id;
    writeTree(scenario.directory, { "web-2": "edited" });
    await fleet.run("web-2", { dryRun: true });
    for (const name of ["spare", "broken"])
      await fleet.api("POST", `/nodes/${name}`, { name, chef_environment: "lab" });
    await fleet.api("PUT", "/v1/nodes/broken/lock", { reason: "No disk" });
  });

  afterAll(async () => {
    await prometheus?.stop("SIGKILL");
    await fleet.stop();
  });

  test("each controller counts the whole fleet, and the counts are what was done", async () => {
    for (const url of [fleet.url, secondUrl]) {
      const rollout = `rollout="${halted}",environment="_default"`;
      const samples = await until("the lock is counted", async () => {
        const seen = samplesOf(await scrape(url));
        return seen['mosa_nodes{state="locked"}'] === 1 && seen;
      });
      expect(samples).toMatchObject({
        'mosa_nodes{state="converged"}': 1,
        'mosa_nodes{state="drifted"}': 1,
        'mosa_nodes{state="failing"}': 1,
        'mosa_nodes{state="stale"}': 0,
        'mosa_nodes{state="unknown"}': 1,
        mosa_nodes_connected: 3,
        mosa_runs_pending: 0,
        'mosa_runs_total{kind="converge",outcome="changed"}': 3,
        'mosa_runs_total{kind="converge",outcome="failed"}': 1,
        'mosa_runs_total{kind="converge",outcome="interrupted"}': 0,
        'mosa_runs_total{kind="command",outcome="changed"}': 3,
        'mosa_runs_total{kind="dry-run",outcome="changed"}': 1,
        'mosa_rollouts{state="halted"}': 1,
        'mosa_rollouts{state="running"}': 0,
        [`mosa_rollout_state{${rollout},state="halted"}`]: 1,
        [`mosa_rollout_nodes{${rollout},state="failed"}`]: 1,
        [`mosa_rollout_nodes{${rollout},state="pending"}`]: 1,
        'mosa_queue_depth{queue="evaluations"}': 0,
        mosa_workers: 1,
        mosa_store_up: 1,
      });
    }
  });

  test("each controller times only the runs that it ended", async () => {
    const [first, second] = [samplesOf(await scrape(fleet.url)), samplesOf(await scrape(secondUrl))];
    const observed = 'mosa_run_phase_duration_seconds_count{phase="observing"}';
    expect([first[observed], second[observed]]).toEqual([2, 3]);
    expect(
      first['mosa_http_request_duration_seconds_count{method="POST",route="/v1/rollouts",code="200"}'],
    ).toBe(2);
  });

  test("the worker times every stage, and parses a revision once", async () => {
    const samples = samplesOf(await scrapePort(workerPort));
    const count = (name: string) => samples[`mosa_worker_stage_duration_seconds_count{stage="${name}"}`];
    expect(count("parse")).toBe(2);
    for (const name of ["resolve", "reduce", "convert", "plan"])
      expect(count(name)).toBeGreaterThanOrEqual(5);
    expect(samples['mosa_worker_stage_errors_total{stage="resolve"}']).toBe(0);
  });

  test("an agent exports its last run, which a health check or a dry run is not", async () => {
    const samplesAt = async (name: string) =>
      samplesOf(await scrapePort(await portOf(fleet.agents.get(name)!)));
    await until(
      "web-1 hears of the end",
      async () => (await samplesAt("web-1"))['mosa_agent_last_run_outcome{outcome="failed"}'],
    );
    expect(await samplesAt("web-1")).toMatchObject({
      'mosa_agent_last_run_outcome{outcome="changed"}': 0,
      'mosa_agent_last_run_steps{state="changed"}': 1,
      'mosa_agent_last_run_steps{state="failed"}': 1,
    });
    const { items } = await fleet.api("GET", "/v1/runs?node=web-2");
    expect(items.map((run) => run.kind)).toEqual(["dry-run", "command", "converge"]);
    for (const samples of [await samplesAt("web-2"), samplesOf(textfile())]) {
      expect(samples['mosa_agent_last_run_steps{state="changed"}']).toBe(1);
      expect(samples.mosa_agent_last_run_duration_seconds).toBeGreaterThan(0);
    }
    const endedAt = (await samplesAt("web-2")).mosa_agent_last_run_timestamp_seconds! * 1000;
    expect(endedAt).toBeLessThan(Date.parse(items[1].endedAt));
  });

  test("promtool finds no fault in any service's metrics", async () => {
    const agentPort = await portOf(fleet.agents.get("web-1")!);
    const texts = [
      await scrape(fleet.url),
      await scrape(fleet.url, "/metrics/nodes"),
      await scrapePort(workerPort),
      await scrapePort(agentPort),
      textfile(),
    ];
    for (const text of texts) {
      const series = Object.keys(samplesOf(text));
      expect(series.length).toBeGreaterThan(10);
      expect(series.filter((name) => !name.startsWith("mosa_"))).toEqual([]);
      expect(await promtool(["check", "metrics"], text)).toEqual({ code: 0, said: "" });
    }
  });

  test("the alert rules pass their own tests", async () => {
    expect(await promtool(["test", "rules", `${INFRA}/prometheus/alerts.test.yml`])).toMatchObject({
      code: 0,
    });
  });

  test("Prometheus finds the agents by discovery, with their labels", async () => {
    await until("all six targets are up", async () => (await query("up == 1")).length === 6);
    const labels = (await query('up{job="mosa-agent"}')).map(({ metric: { node, environment, tags } }) => [
      node,
      environment,
      tags,
    ]);
    expect(labels.sort((a, b) => a[0]!.localeCompare(b[0]!))).toEqual([
      ["web-1", "_default", ",eu,web,"],
      ["web-2", "_default", undefined],
    ]);
  });

  test("every query of the Grafana dashboard has data, and counts no node twice", async () => {
    const { panels } = JSON.parse(readFileSync(`${INFRA}/grafana/mosa.json`, "utf8"));
    const graphs = panels.filter((panel) => panel.type !== "row");
    expect(graphs.length).toBeGreaterThan(15);
    for (const { title, targets } of graphs) {
      for (const { expr } of targets) {
        await until(
          `'${title}' has data`,
          async () => (await query(expr.replaceAll("$__rate_interval", "5m"))).length > 0,
        );
      }
    }
    const expected = {
      Nodes: 5,
      Connected: 3,
      Failing: 1,
      Stale: 0,
      "Halted rollouts": 1,
      Workers: 1,
      "Progress of open rollouts": 0.5,
    };
    for (const [title, value] of Object.entries(expected)) {
      const { expr } = graphs.find((panel) => panel.title === title).targets[0];
      await until(`'${title}' is ${value}`, async () => Number((await query(expr))[0]?.value[1]) === value);
    }
  });

  test("the alerts read series that exist, and the expected ones are pending", async () => {
    const { data } = await (await fetch(`${prometheusUrl}/api/v1/rules`)).json();
    for (const rule of data.groups[0].rules) {
      expect(await query(/mosa_\w+(\{.*?\})?/.exec(rule.query)![0]), rule.name).not.toEqual([]);
    }
    await until("two alerts are pending", async () => {
      const names = (await query("ALERTS")).map(({ metric }) => metric.alertname!);
      return names.sort().join() === "MosaNodesFailing,MosaRolloutHalted";
    });
  });

  test("an agent remembers its last run across a restart", async () => {
    const before = textfile();
    const agent = fleet.agents.get("db")!;
    await agent.stop();
    writeTree(scenario.directory, { "db.prom": "" });
    await agent.start().printed(/"msg":"connected"/);
    expect(textfile()).toBe(before);
  });
});
