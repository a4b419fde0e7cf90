import { existsSync } from "node:fs";
import { messageOf } from "../../protocol/errors.ts";
import type { Facts } from "../../protocol/snapshot.ts";
import { type Detection, type Detector, readSystemFile } from "./detector.ts";
import { detectCpu, detectMemory, detectMounts } from "./hardware.ts";
import { detectHostname, detectNetwork } from "./network.ts";
import { detectInit, detectKernel, detectOs } from "./os.ts";
import { detectTime, followTimeZone } from "./time.ts";
import { detectVirtualization } from "./virtualization.ts";

const DEFAULT_FACTS_DIRECTORY = "/etc/mosa/facts.d";

const DETECTORS: Readonly<Record<string, Detector>> = {
  hostname: { refresh: "every-run", detect: detectHostname },
  os: { refresh: "once", detect: detectOs },
  kernel: { refresh: "once", detect: detectKernel },
  cpu: { refresh: "once", detect: detectCpu },
  memory: { refresh: "every-run", detect: detectMemory },
  mounts: { refresh: "every-run", detect: detectMounts },
  network: { refresh: "every-run", detect: detectNetwork },
  init: { refresh: "once", detect: detectInit },
  virtualization: { refresh: "once", detect: detectVirtualization },
  time: { refresh: "every-run", detect: detectTime },
};

export interface FactSourceOptions {
  /** Default: `DEFAULT_FACTS_DIRECTORY`, which need not exist. */
  readonly customDirectory?: string;
  /** Classes given with `-D`. */
  readonly classes: readonly string[];
  onWarning(message: string): void;
}

export interface FactSource {
  collect(): Promise<Facts>;
  /** Forgets what is detected only once. */
  reset(): void;
}

export function createFactSource(options: FactSourceOptions): FactSource {
  const cache = new Map<string, Detection>();
  const updateTimeZone = followTimeZone(readSystemFile);
  return {
    async collect() {
      updateTimeZone();
      const detections = Object.entries(DETECTORS).map(([name, detector]) => {
        const detection = cache.get(name) ?? tryDetect(name, detector, options);
        if (detection && detector.refresh === "once") cache.set(name, detection);
        return detection ?? { facts: {} };
      });
      const builtIn = combine([...detections, { facts: {}, classes: options.classes }]);
      const { facts, classes } = combine([builtIn, await detectCustom(builtIn, options)]);
      return { ...facts, classes };
    },
    reset: () => cache.clear(),
  };
}

function tryDetect(name: string, detector: Detector, options: FactSourceOptions): Detection | undefined {
  try {
    return detector.detect(readSystemFile);
  } catch (error) {
    options.onWarning(`The ${name} facts are missing: ${messageOf(error)}`);
    return undefined;
  }
}

async function detectCustom(builtIn: Detection, options: FactSourceOptions): Promise<Detection> {
  if (options.customDirectory === undefined && !existsSync(DEFAULT_FACTS_DIRECTORY)) return { facts: {} };
  const { readCustomFacts } = await import("./custom.ts");
  return readCustomFacts({
    directory: options.customDirectory ?? DEFAULT_FACTS_DIRECTORY,
    reserved: new Set(Object.keys(builtIn.facts)),
    onWarning: (message) => options.onWarning(message),
  });
}

function combine(detections: readonly Detection[]): Required<Detection> {
  return {
    facts: Object.fromEntries(detections.flatMap(({ facts }) => Object.entries(facts))),
    classes: [...new Set(detections.flatMap(({ classes }) => classes ?? []))].toSorted(),
  };
}
