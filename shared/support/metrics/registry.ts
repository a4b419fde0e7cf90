import { Counter, Gauge, type Registry } from "prom-client";
import { MOSA_VERSION } from "../../protocol/version.ts";

export type Labels = Readonly<Record<string, string>>;
export type Sample = readonly [labels: Labels, value: number];

/** Adds a gauge that holds one value, or one for each set of labels. */
export function addGauge(
  registry: Registry,
  name: string,
  help: string,
  value: number | readonly Sample[],
): void {
  const samples: readonly Sample[] = typeof value === "number" ? [[{}, value]] : value;
  if (samples[0] === undefined) return;
  const gauge = new Gauge({ name, help, labelNames: Object.keys(samples[0][0]), registers: [registry] });
  for (const [labels, amount] of samples) gauge.set(labels, amount);
}

/** Adds the metrics that every Mosa process exports. */
export function addProcessMetrics(registry: Registry, service: "controller" | "worker" | "agent"): void {
  addGauge(registry, "mosa_build_info", "Always 1; its labels name the service and its version.", [
    [{ service, version: MOSA_VERSION }, 1],
  ]);
  addGauge(
    registry,
    "mosa_process_start_time_seconds",
    "When the process started.",
    Math.round(performance.timeOrigin / 1000),
  );
  new Gauge({
    name: "mosa_process_resident_memory_bytes",
    help: "Memory that the process holds.",
    registers: [registry],
    collect() {
      this.set(process.memoryUsage.rss());
    },
  });
  new Counter({
    name: "mosa_process_cpu_seconds_total",
    help: "Processor time that the process has used, without that of its children.",
    registers: [registry],
    collect() {
      const { user, system } = process.cpuUsage();
      this.reset();
      this.inc((user + system) / 1e6);
    },
  });
}
