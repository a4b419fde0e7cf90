import { statfsSync } from "node:fs";
import { NothingChangedError } from "./errors.ts";
import type { Handle } from "./handle.ts";

/** The magic numbers of the file systems whose files are the kernel's settings, from statfs(2). */
const KERNEL_FILE_SYSTEMS: ReadonlySet<number> = new Set(
  Object.values({
    proc: 0x9fa0,
    sysfs: 0x62656572,
    cgroup: 0x27e0eb,
    cgroup2: 0x63677270,
    configfs: 0x62656570,
    debugfs: 0x64626720,
    tracefs: 0x74726163,
    securityfs: 0x73636673,
    selinuxfs: 0xf97cff8c,
  }),
);

export function belongsToKernel(handle: Handle): boolean {
  return KERNEL_FILE_SYSTEMS.has(statfsSync(handle.pinned).type);
}

/** Calls `make`, which adds an entry. The kernel's own refusal would be a misleading "no such file". */
export function makingIn<T>(directory: Handle, name: string, make: () => T): T {
  try {
    return make();
  } catch (error) {
    if (!belongsToKernel(directory)) throw error;
    throw new NothingChangedError(
      `cannot make ${directory.pathOf(name)}: the kernel decides what is in ${directory.path}`,
    );
  }
}
