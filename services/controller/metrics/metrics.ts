import type { Queue } from "bullmq";
import { Counter, Gauge, Histogram, Registry } from "prom-client";
import type { Run } from "../../../shared/protocol/run.ts";
import { RUN_TOTALS } from "../../../shared/store/runs.ts";
import type { Store } from "../../../shared/store/store.ts";

export class Metrics {
  readonly registry = new Registry();
  readonly #phases = new Histogram({
    name: "mosa_run_phase_duration_seconds",
    help: "Time that the runs which this controller ended spent in each phase.",
    labelNames: ["phase"],
    registers: [this.registry],
  });

  constructor(store: Store, queue: Queue) {
    new Counter({
      name: "mosa_runs_total",
      help: "Runs that have ended, in the whole fleet.",
      labelNames: ["kind", "outcome"],
      registers: [this.registry],
      async collect() {
        const totals = await store.all(RUN_TOTALS);
        this.reset();
        for (const [key, count] of totals) this.labels(...key.split(":")).inc(count);
      },
    });
    new Gauge({
      name: "mosa_queue_depth",
      help: "Evaluations that wait for a worker.",
      registers: [this.registry],
      async collect() {
        this.set(await queue.getJobCountByTypes("waiting", "prioritized"));
      },
    });
  }

  runEnded(run: Run): void {
    for (const [phase, milliseconds] of Object.entries(run.spentMs))
      this.#phases.observe({ phase }, milliseconds / 1000);
  }
}
