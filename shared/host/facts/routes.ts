import { endianness } from "node:os";
import { type ReadText, rowsOf } from "./detector.ts";

export interface DefaultRoute {
  readonly name: string;
  readonly gateway?: string | undefined;
}

const RTF_REJECT = 0x200;

/** The IPv4 default route with the lowest metric. */
export function defaultRoute4(read: ReadText): DefaultRoute | undefined {
  const route = cheapest(
    rowsOf(read("/proc/net/route"))
      .filter(([, destination, , , , , , mask]) => destination === "00000000" && mask === "00000000")
      // Older kernels print a metric with a sign.
      .map(([name = "", , gateway = "", flags = "", , , metric]) => ({
        name,
        gateway,
        flags,
        metric: Number(metric) >>> 0,
      })),
  );
  if (route === undefined) return undefined;
  const octets = [...Buffer.from(route.gateway, "hex")];
  const gateway = (endianness() === "LE" ? octets.toReversed() : octets).join(".");
  return { name: route.name, gateway: gateway === "0.0.0.0" ? undefined : gateway };
}

/** The interface of the IPv6 default route with the lowest metric. */
export function defaultRoute6(read: ReadText): DefaultRoute | undefined {
  const route = cheapest(
    rowsOf(read("/proc/net/ipv6_route"))
      .filter(([, prefixLength]) => prefixLength === "00")
      .map(([, , , , , metric = "", , , flags = "", name = ""]) => ({
        name,
        flags,
        metric: Number.parseInt(metric, 16),
      })),
  );
  return route && { name: route.name };
}

/** An `unreachable`, `prohibit` or `blackhole` route leads out of no interface. */
function cheapest<Route extends { name: string; flags: string; metric: number }>(
  routes: readonly Route[],
): Route | undefined {
  return routes
    .filter(({ name, flags }) => name !== "*" && name !== "lo" && !(Number.parseInt(flags, 16) & RTF_REJECT))
    .toSorted((a, b) => a.metric - b.metric)[0];
}
