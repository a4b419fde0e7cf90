import { hostname, type NetworkInterfaceInfo, networkInterfaces } from "node:os";
import type { JsonObject } from "../../protocol/json.ts";
import { type Detection, type ReadText, rowsOf } from "./detector.ts";
import { defaultRoute4, defaultRoute6 } from "./routes.ts";

type Interfaces = NodeJS.Dict<NetworkInterfaceInfo[]>;

/** The virtual interfaces of containers, which come and go with them. */
const TRANSIENT = /^(?:veth|cali|lxc)[0-9a-f]{6,}/;
/** The bridges that lead only to this machine's own containers and guests. */
const LOCAL_BRIDGE =
  /^(?:(?:docker|podman|cni|cni-podman|virbr|lxcbr|lxdbr|incusbr)\d+|docker_gwbridge|br-[0-9a-f]{12})$/;
/** The flags of an IPv6 address that is temporary, a duplicate, or deprecated. */
const SHORT_LIVED = 0x01 | 0x08 | 0x20;

/** The full name comes from the kernel or /etc/hosts, never from DNS. */
export function detectHostname(read: ReadText, name = hostname()): Detection {
  const lines = rowsOf(read("/etc/hosts")?.replace(/#.*/g, "")).map(([, ...names]) => names);
  // A line without the short name may be that of a namesake in another domain.
  const listed = [...lines.filter((names) => names.includes(name)), ...lines]
    .flat()
    .find((candidate) => candidate.startsWith(`${name}.`));
  return {
    facts: { hostname: name.replace(/\..*/, ""), fqdn: name.includes(".") ? name : (listed ?? name) },
  };
}

export function detectNetwork(read: ReadText, all: Interfaces = networkInterfaces()): Detection {
  const interfaces = Object.entries(all).flatMap(([name, addresses]) =>
    addresses === undefined || TRANSIENT.test(name) ? [] : [[name, addresses] as const],
  );
  // An address with a label, such as eth0:1, is listed under that.
  const reachable = interfaces.flatMap(([label, addresses]) =>
    addresses.filter(isReachable).map(({ address }) => ({ name: label.replace(/:.*/, ""), address })),
  );
  const route = defaultRoute4(read) ?? defaultRoute6(read);
  const primary = route?.name ?? reachable.find(({ name }) => !LOCAL_BRIDGE.test(name))?.name;
  const own = reachable.filter(({ name }) => name === primary).map(({ address }) => address);
  const own4 = own.filter((address) => !address.includes(":"));
  const ip = own4.find((address) => !address.startsWith("169.254.")) ?? own4[0];
  const ip6 = mostLasting(
    own.filter((address) => address.includes(":")),
    read,
  );
  return {
    facts: {
      network: {
        ...(primary && { interface: primary }),
        ...(ip && { ip }),
        ...(ip6 && { ip6 }),
        ...(route?.gateway && { gateway: route.gateway }),
        interfaces: Object.fromEntries(interfaces.map(([name, list]) => [name, describe(list)])),
      },
    },
  };
}

function isReachable({ internal, address }: NetworkInterfaceInfo): boolean {
  return !internal && !address.startsWith("fe80:");
}

/** The kernel lists its newest IPv6 address first, and with privacy extensions that is another one each day. */
function mostLasting(addresses: readonly string[], read: ReadText): string | undefined {
  if (addresses.length < 2) return addresses[0];
  const shortLived = rowsOf(read("/proc/net/if_inet6"))
    .filter(([, , , , flags = ""]) => Number.parseInt(flags, 16) & SHORT_LIVED)
    // A URL writes an address in its short form.
    .map(([hex = ""]) => new URL(`http://[${hex.replace(/.{4}(?!$)/g, "$&:")}]`).hostname.slice(1, -1));
  return addresses.find((address) => !shortLived.includes(address)) ?? addresses[0];
}

function describe(addresses: readonly NetworkInterfaceInfo[]): JsonObject {
  return { mac: addresses[0]?.mac ?? null, addresses: addresses.map(({ cidr, address }) => cidr ?? address) };
}
