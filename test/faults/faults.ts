import { setTimeout as sleep } from "node:timers/promises";
import type { Proxy } from "../support/proxy.ts";
import type { Service } from "../support/service.ts";
import type { Chance } from "./chance.ts";
import type { Cluster } from "./cluster.ts";

export interface Fault {
  name: string;
  target: Service | Proxy;
  /** Does the harm, and heals it after `holdMs`. */
  inflict(holdMs: number): Promise<void>;
}

function processFaults(kind: string, target: Service): Fault[] {
  const ending = (verb: string, signal: NodeJS.Signals): Fault => ({
    name: `${verb} ${kind}`,
    target,
    async inflict(holdMs) {
      await target.stop(signal);
      await sleep(holdMs / 2);
      await target
        .start()
        .printed(/Ready to accept|"listening"|worker started|"connected"|Trying again/)
        .catch(() => {});
    },
  });
  const freeze = async (holdMs: number) => {
    target.signal("SIGSTOP");
    await sleep(holdMs);
    target.signal("SIGCONT");
  };
  return [
    ending("kill", "SIGKILL"),
    ending("restart", "SIGTERM"),
    { name: `freeze ${kind}`, target, inflict: freeze },
  ];
}

function linkFaults(kind: string, target: Proxy): Fault[] {
  const stall = async (holdMs: number) => {
    target.stall();
    await sleep(holdMs);
    target.resume();
  };
  return [
    { name: `cut link to ${kind}`, target, inflict: async () => target.cut() },
    { name: `stall link to ${kind}`, target, inflict: stall },
  ];
}

/** By name, each with all its possible targets. */
export function possibleFaults({ processes, links }: Cluster) {
  const faults = [
    ...Object.entries(processes).flatMap(([kind, all]) =>
      all.flatMap((service) => processFaults(kind, service)),
    ),
    ...Object.entries(links).flatMap(([kind, all]) => all.flatMap((proxy) => linkFaults(kind, proxy))),
  ];
  const names = [...new Set(faults.map(({ name }) => name))];
  return new Map(names.map((name) => [name, faults.filter((fault) => fault.name === name)]));
}

export interface Barrage {
  count: number;
  /** Most faults are short. One in eight lasts up to this long, past heartbeats, locks and time-outs. */
  longestMs: number;
  only?: string[];
}

/** Inflicts every kind of fault in turn, in a seeded order, two at a time. Gives how often each was inflicted. */
export async function inflictFaults(cluster: Cluster, chance: Chance, { count, longestMs, only }: Barrage) {
  const faults = possibleFaults(cluster);
  const inflicted: Record<string, number> = {};
  const busy = new Set<Service | Proxy>();
  let deck: string[] = [];
  let left = count;

  const lane = async () => {
    while (left-- > 0) {
      if (deck.length === 0) deck = [...(only ?? faults.keys())];
      const [name] = deck.splice(chance.between(0, deck.length), 1) as [string];
      const fault = chance.pick(faults.get(name)!);
      const holdMs = chance.between(0, chance.between(0, 8) === 0 ? longestMs : 600);
      const restMs = chance.between(100, 1000);
      while (busy.has(fault.target)) await sleep(20);
      busy.add(fault.target);
      await fault.inflict(holdMs);
      busy.delete(fault.target);
      inflicted[name] = (inflicted[name] ?? 0) + 1;
      await sleep(restMs);
    }
  };
  const supervisor = setInterval(() => restartExited(cluster, busy), 200);
  await Promise.all([lane(), lane()]).finally(() => clearInterval(supervisor));
  return inflicted;
}

/** As systemd would: a service that starts while Redis is down says so and exits. */
export function restartExited({ processes }: Cluster, spared = new Set<unknown>()) {
  for (const service of Object.values(processes).flat())
    if (!service.isRunning && !spared.has(service)) service.start();
}
