import { mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import type { ProbeContext } from "../../descriptors/probe.ts";
import { parseSimulation } from "./apt-bounds.ts";
import { type AptRequest, simulateAptGet } from "./apt-get.ts";

/** What one package adds to the command line of apt-get. */
type Words = readonly string[];
type Removals = ReadonlyMap<Words, readonly string[]>;

interface ForecastRound {
  readonly packages: Words[];
  readonly removals: Promise<Removals>;
}

const CACHES = ["pkgcache", "srcpkgcache"];

export function aptForecast(context: ProbeContext): AptForecast {
  return new AptForecast(context);
}

/** Tells what else apt would remove. The packages that are asked about together share one simulation if that is nothing. */
class AptForecast {
  private readonly next = new Map<AptRequest["action"], ForecastRound>();
  private readonly cacheOptions: readonly string[];

  constructor(private readonly context: ProbeContext) {
    // A probe must change nothing. apt reads its caches through these links, and replaces the links if those are stale.
    const directory = mkdtempSync(join(tmpdir(), "mosa-apt-"));
    context.defer(() => rmSync(directory, { recursive: true, force: true }));
    for (const cache of CACHES) symlinkSync(`/var/cache/apt/${cache}.bin`, join(directory, cache));
    this.cacheOptions = CACHES.map((cache) => `--option=Dir::Cache::${cache}=${join(directory, cache)}`);
  }

  /** Empty too if apt finds no solution, as for a package whose repository is yet to be added. */
  async alsoRemoved(action: AptRequest["action"], words: Words): Promise<string[]> {
    const round = this.next.get(action) ?? this.newRound(action);
    round.packages.push(words);
    return ((await round.removals).get(words) ?? []).toSorted();
  }

  private newRound(action: AptRequest["action"]): ForecastRound {
    const packages: Words[] = [];
    const removals = yieldToEventLoop().then(() => {
      this.next.delete(action);
      return this.attribute(action, packages);
    });
    this.next.set(action, { packages, removals });
    return { packages, removals };
  }

  /** Halves the packages until it is known which of them cause each removal. */
  private async attribute(action: AptRequest["action"], packages: readonly Words[]): Promise<Removals> {
    if (packages.length === 0) return new Map();
    const words = packages.flat();
    const { exit, stdout, stderr } = await simulateAptGet(
      [...this.cacheOptions, action, ...words],
      this.context.signal,
    );
    const known = withoutUnknown(packages, stderr);
    if (known.length < packages.length) return this.attribute(action, known);
    const removed = [...parseSimulation(stdout).removed].filter((id) => !words.includes(id));
    if (packages.length === 1 || (exit === 0 && removed.length === 0))
      return new Map(packages.map((each) => [each, removed]));
    const middle = packages.length >> 1;
    const halves = new Map([
      ...(await this.attribute(action, packages.slice(0, middle))),
      ...(await this.attribute(action, packages.slice(middle))),
    ]);
    const explained = new Set([...halves.values()].flat());
    const joint = removed.filter((id) => !explained.has(id));
    return new Map(packages.map((each) => [each, [...(halves.get(each) ?? []), ...joint]]));
  }
}

/** apt names at once all the packages that it does not find. */
function withoutUnknown(packages: readonly Words[], stderr: string): Words[] {
  const complaints = stderr.matchAll(
    /^E: (?:Unable to locate package |Package '|Version '.*' for ')([^\s']+)/gm,
  );
  const unknown = new Set(Array.from(complaints, ([, name]) => name));
  return packages.filter((words) => !words.some((word) => unknown.has(word.split("=")[0])));
}
