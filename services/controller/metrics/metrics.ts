import { Histogram, Registry } from "prom-client";
import type { Run } from "../../../shared/protocol/run.ts";
import { addProcessMetrics } from "../../../shared/support/metrics/registry.ts";

/** What this one controller has seen. Summed over all controllers, it describes the fleet. */
export class ControllerMetrics {
  readonly #registry = new Registry();
  readonly #included: (() => Promise<string>)[] = [];
  readonly #phases = new Histogram({
    name: "mosa_run_phase_duration_seconds",
    help: "Time that the runs which this controller ended spent in each phase.",
    labelNames: ["phase"],
    buckets: [0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30, 120, 600, 1800],
    registers: [this.#registry],
  });
  readonly #requests = new Histogram({
    name: "mosa_http_request_duration_seconds",
    help: "Time that this controller took to answer requests.",
    labelNames: ["method", "route", "code"],
    buckets: [0.002, 0.01, 0.05, 0.25, 1, 5, 30],
    registers: [this.#registry],
  });

  constructor() {
    addProcessMetrics(this.#registry, "controller");
  }

  runEnded(run: Run): void {
    for (const [phase, milliseconds] of Object.entries(run.spentMs))
      this.#phases.observe({ phase }, milliseconds / 1000);
  }

  /** `route` is a pattern, never a path, so that callers cannot add series. */
  requestAnswered(labels: { method: string; route: string; code: number }, milliseconds: number): void {
    this.#requests.observe(labels, milliseconds / 1000);
  }

  /** Adds the metrics of another part of this process. */
  include(render: () => Promise<string>): void {
    this.#included.push(render);
  }

  async render(): Promise<string> {
    return (await Promise.all([this.#registry.metrics(), ...this.#included.map((render) => render())])).join(
      "\n",
    );
  }
}
