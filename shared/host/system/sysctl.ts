import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { codeOf, UserError } from "../../protocol/errors.ts";
import type { Json } from "../../protocol/json.ts";
import type { Observation } from "../../protocol/probe.ts";
import { type BuiltinCall, NothingChangedError } from "../builtins/builtin.ts";
import { ifExists } from "../files/errors.ts";
import { asName } from "./arguments.ts";

export function observeSysctl(subject: Json): Observation {
  return { value: currentValue(pathOf(subject)) };
}

/** `mosa:sysctl NAME VALUE` */
export function setSysctl({ args: [name, value = ""] }: BuiltinCall): Promise<"changed"> {
  const path = pathOf(name);
  if (!existsSync(path))
    throw new NothingChangedError(`this kernel has no setting ${name}; is its module loaded?`);
  try {
    writeFileSync(path, `${value}\n`);
  } catch (error) {
    throw new NothingChangedError(`the kernel refused '${value}' for ${name} (${codeOf(error)})`);
  }
  // Otherwise the setting would seem to have drifted on every run.
  const kept = currentValue(path);
  if (kept !== value)
    throw new UserError(`the kernel reads '${value}' back as '${kept}'; declare that instead`);
  return Promise.resolve("changed");
}

/** As in sysctl.conf, a slash stands for a dot within one part, such as the interface `eth0/100`. */
function pathOf(subject: Json | undefined): string {
  const parts = asName(subject, "a kernel setting's name")
    .split(".")
    .map((part) => part.replaceAll("/", "."));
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
