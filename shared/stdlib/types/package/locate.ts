import type { Step } from "../../../protocol/plan.ts";
import type { ProbeContext } from "../../descriptors/probe.ts";
import type { KeptThing } from "../../descriptors/thing.ts";
import { aptManager } from "./apt-manager.ts";
import { dnfManager } from "./dnf-manager.ts";
import type { InstalledPackages } from "./manager.ts";
import { idOf, type PackageMemo } from "./memo.ts";

export const MANAGERS = { apt: aptManager, dnf: dnfManager } as const;

export interface Located {
  readonly memo: PackageMemo;
  readonly packages: InstalledPackages;
  readonly id: string;
}

export async function locate(thing: KeptThing, context: ProbeContext): Promise<Located> {
  const memo = thing.memo as PackageMemo;
  const packages = await context.once(MANAGERS[memo.manager].read);
  return { memo, packages, id: await idOf(thing, packages) };
}

export function newMemo({ guards = [] }: Step): PackageMemo {
  const manager = guards.some(({ probe }) => probe.startsWith("rpm")) ? "dnf" : "apt";
  return { manager, dependencies: [], indifferent: [] };
}
