import { setTimeout as sleep } from "node:timers/promises";
import type { Proxy } from "../support/proxy.ts";
import type { Service } from "../support/service.ts";
import type { Chance } from "./chance.ts";
import type { Cluster } from "./cluster.ts";
import type { PrivateRedis } from "./private-redis.ts";

interface Fault {
  name: string;
  target: Service | Proxy | PrivateRedis;
  /** Injects the fault, and undoes it after `holdMs`. */
  inject(holdMs: number): Promise<void>;
}

function freezing(kind: string, target: Service | PrivateRedis): Fault {
  const inject = async (holdMs: number) => {
    target.signal("SIGSTOP");
    await sleep(holdMs);
    target.signal("SIGCONT");
  };
  return { name: `freeze ${kind}`, target, inject };
}

function processFaults(cluster: Cluster, kind: string, target: Service): Fault[] {
  const ending = (verb: string, signal: NodeJS.Signals): Fault => ({
    name: `${verb} ${kind}`,
    target,
    async inject(holdMs) {
      await target.stop(signal);
      await sleep(holdMs / 2);
      if (cluster.isStopped) return;
      await target
        .start()
        .printed(/Ready to accept|"listening"|worker started|"connected"|Trying again/)
        .catch(() => {});
    },
  });
  return [ending("kill", "SIGKILL"), ending("restart", "SIGTERM"), freezing(kind, target)];
}

/** The server itself must start its Redis again. */
function privateRedisFaults(target: PrivateRedis): Fault[] {
  const ending = (verb: string, signal: NodeJS.Signals): Fault => ({
    name: `${verb} private redis`,
    target,
    async inject(holdMs) {
      target.signal(signal);
      await sleep(holdMs / 2);
    },
  });
  return [ending("kill", "SIGKILL"), ending("stop", "SIGTERM"), freezing("private redis", target)];
}

function connectionFaults(kind: string, target: Proxy): Fault[] {
  const stall = async (holdMs: number) => {
    target.stall();
    await sleep(holdMs);
    target.resume();
  };
  return [
    { name: `cut connection to ${kind}`, target, inject: async () => target.cut() },
    { name: `stall connection to ${kind}`, target, inject: stall },
  ];
}

function possibleFaults(cluster: Cluster) {
  const { processes, proxies, privateRedis } = cluster;
  return [
    ...Object.entries(processes).flatMap(([kind, all]) =>
      all.flatMap((one) => processFaults(cluster, kind, one)),
    ),
    ...Object.entries(proxies).flatMap(([kind, all]) => all.flatMap((one) => connectionFaults(kind, one))),
    ...(privateRedis ? privateRedisFaults(privateRedis) : []),
  ];
}

export interface FaultOptions {
  count: number;
  /** Most faults are short. One in eight lasts up to this long, past heartbeats, locks and time-outs. */
  longestMs: number;
  /** The names of the faults to inject. Default: all. */
  only?: string[];
}

/** Injects faults two at a time, in a seeded order that has every kind once before any comes again. */
export class FaultInjector {
  /** How often each kind was injected. */
  readonly injected: Record<string, number> = {};
  readonly #faults: Fault[];
  readonly #busy = new Set<Fault["target"]>();
  #unused: string[] = [];

  constructor(
    readonly cluster: Cluster,
    readonly chance: Chance,
    readonly options: Omit<FaultOptions, "count">,
  ) {
    this.#faults = possibleFaults(cluster).filter(({ name }) => options.only?.includes(name) ?? true);
  }

  async inject(count: number) {
    const oneByOne = async () => {
      while (count-- > 0 && !this.cluster.isStopped) await this.#injectNext();
    };
    const supervisor = setInterval(() => this.cluster.restartExited(this.#busy), 200);
    await Promise.all([oneByOne(), oneByOne()]).finally(() => clearInterval(supervisor));
  }

  async #injectNext() {
    const { chance } = this;
    if (this.#unused.length === 0) this.#unused = [...new Set(this.#faults.map(({ name }) => name))];
    const [name] = this.#unused.splice(chance.between(0, this.#unused.length), 1) as [string];
    const fault = chance.pick(this.#faults.filter((candidate) => candidate.name === name));
    const holdMs = chance.between(0, chance.between(0, 8) === 0 ? this.options.longestMs : 600);
    const restMs = chance.between(100, 1000);
    while (this.#busy.has(fault.target)) await sleep(20);
    this.#busy.add(fault.target);
    await fault.inject(holdMs);
    this.#busy.delete(fault.target);
    this.injected[name] = (this.injected[name] ?? 0) + 1;
    await sleep(restMs);
  }
}
