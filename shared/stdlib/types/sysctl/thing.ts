import { thingOf } from "../../../protocol/ledger.ts";
import { probeKey } from "../../../protocol/probe.ts";
import type { ThingRules } from "../../descriptors/thing.ts";

/** The value in the running kernel. The file that keeps it for the next boot is a path like any other. */
export const settingRules: ThingRules = {
  kind: "sysctl",
  declaredBy: {
    sysctl: ({ subject }) =>
      typeof subject === "string" ? { thing: thingOf("sysctl", subject), state: { value: null } } : undefined,
  },
  label: (setting) => `sysctl ${setting}`,
  overlaps(setting) {
    // One for all interfaces overwrites that of each.
    const [, family, kind, name] = /^net\.(\w+)\.(conf|neigh)\..+\.([\w-]+)$/.exec(setting) ?? [];
    const forwarding = setting === "net.ipv4.ip_forward" ? "net.ipv4.conf.all.forwarding" : undefined;
    const other = counterpartOf(setting) ?? forwarding ?? (name && `net.${family}.${kind}.all.${name}`);
    return other ? [thingOf("sysctl", other)] : [];
  },
  observed(setting, observations) {
    const value = observations.get(probeKey("sysctl", setting))?.value;
    return value === undefined ? undefined : { value };
  },
};

/** These limits are either a size or a ratio, and the kernel zeroes the one when the other is set. */
export function counterpartOf(setting: string): string | undefined {
  const [, limit, unit] = /^(vm\.(?:dirty|dirty_background|overcommit))_(ratio|k?bytes)$/.exec(setting) ?? [];
  if (limit === undefined) return undefined;
  return `${limit}_${unit !== "ratio" ? "ratio" : limit === "vm.overcommit" ? "kbytes" : "bytes"}`;
}
