import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { ifExists, NothingChangedError } from "../../../host/files/errors.ts";
import { codeOf, UserError } from "../../../protocol/errors.ts";

export function observeSetting(setting: string): { value: string | null } {
  return { value: currentValue(pathOf(setting)) };
}

export async function writeSetting({
  setting,
  value = "",
}: {
  setting: string;
  value: string | undefined;
}): Promise<"changed"> {
  const path = pathOf(setting);
  if (!existsSync(path))
    throw new NothingChangedError(`this kernel has no setting ${setting}; is its module loaded?`);
  try {
    writeFileSync(path, `${value}\n`);
  } catch (error) {
    throw new NothingChangedError(`the kernel refused '${value}' for ${setting} (${codeOf(error)})`);
  }
  // Otherwise the setting would seem to have drifted on every run.
  const kept = currentValue(path);
  if (kept !== value)
    throw new UserError(`the kernel reads '${value}' back as '${kept}'; declare that instead`);
  return "changed";
}

/** As in sysctl.conf, a slash stands for a dot within one part, such as the interface `eth0/100`. */
function pathOf(setting: string): string {
  const parts = setting.split(".").map((part) => part.replaceAll("/", "."));
  if (parts.includes("..")) throw new UserError("a kernel setting's name cannot leave /proc/sys");
  return `/proc/sys/${parts.join("/")}`;
}

function currentValue(path: string): string | null {
  return (
    ifExists(() => readFileSync(path, "utf8"))
      ?.trim()
      .replace(/\s+/g, " ") ?? null
  );
}
