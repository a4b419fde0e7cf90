import { endianness, hostname, type NetworkInterfaceInfo, networkInterfaces } from "node:os";
import type { JsonObject } from "../../protocol/json.ts";
import { type Detection, type ReadText, rowsOf } from "./detector.ts";

type Interfaces = NodeJS.Dict<NetworkInterfaceInfo[]>;

/** The virtual interfaces of containers, which come and go with them. */
const TRANSIENT = /^(?:veth|cali|lxc)[0-9a-f]{6,}/;

/** The full name comes from the kernel or /etc/hosts, never from DNS. */
export function detectHostname(read: ReadText, name = hostname()): Detection {
  const listed = rowsOf(read("/etc/hosts")?.replace(/#.*/g, ""))
    .flatMap(([, ...names]) => names)
    .find((candidate) => candidate.startsWith(`${name}.`));
  return {
    facts: { hostname: name.replace(/\..*/, ""), fqdn: name.includes(".") ? name : (listed ?? name) },
  };
}

export function detectNetwork(read: ReadText, all: Interfaces = networkInterfaces()): Detection {
  const interfaces = new Map(
    Object.entries(all).flatMap(([name, addresses]) =>
      addresses === undefined || TRANSIENT.test(name) ? [] : [[name, addresses] as const],
    ),
  );
  const route = defaultRoute(read);
  const primary = route?.name ?? [...interfaces].find(([, addresses]) => addresses.some(isReachable))?.[0];
  const reachable = interfaces.get(primary ?? "")?.filter(isReachable) ?? [];
  const ip = reachable.find(({ family }) => family === "IPv4")?.address;
  const ip6 = reachable.find(({ family }) => family === "IPv6")?.address;
  return {
    facts: {
      network: {
        ...(primary && { interface: primary }),
        ...(ip && { ip }),
        ...(ip6 && { ip6 }),
        ...(route?.gateway && { gateway: route.gateway }),
        interfaces: Object.fromEntries([...interfaces].map(([name, list]) => [name, describe(list)])),
      },
    },
  };
}

function isReachable({ internal, address }: NetworkInterfaceInfo): boolean {
  return !internal && !address.startsWith("fe80:");
}

function describe(addresses: readonly NetworkInterfaceInfo[]): JsonObject {
  return { mac: addresses[0]?.mac ?? null, addresses: addresses.map(({ cidr, address }) => cidr ?? address) };
}

function defaultRoute(read: ReadText): { name?: string; gateway?: string } | undefined {
  const [route] = rowsOf(read("/proc/net/route"))
    .map(([name, destination, gateway = "", , , , metric, mask]) => ({
      name,
      destination,
      gateway,
      metric,
      mask,
    }))
    .filter(({ destination, mask }) => destination === "00000000" && mask === "00000000")
    .toSorted((a, b) => Number(a.metric) - Number(b.metric));
  if (route === undefined) return undefined;
  const octets = [...Buffer.from(route.gateway, "hex")];
  const gateway = (endianness() === "LE" ? octets.toReversed() : octets).join(".");
  return { name: route.name, gateway: gateway === "0.0.0.0" ? undefined : gateway };
}
