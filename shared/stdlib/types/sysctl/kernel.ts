import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { causeOf, isMissing, NothingChangedError } from "../../../host/files/errors.ts";
import { codeOf, UserError } from "../../../protocol/errors.ts";

const READABLE = 0o444;
const WRITABLE = 0o222;

export function observeSetting(setting: string): { value: string | null } {
  return { value: currentValue(setting) };
}

/** A value that the kernel refuses, or takes only in part, leaves the earlier one in place. */
export async function writeSetting({
  setting,
  value = "",
}: {
  setting: string;
  value: string | undefined;
}): Promise<"changed"> {
  const path = pathOf(setting);
  if (!existsSync(path)) {
    const hint = /^net\.\w+\.(conf|neigh)\./.test(setting)
      ? "is there such an interface"
      : "is its module loaded";
    throw new NothingChangedError(`this kernel has no setting ${setting}; ${hint}?`);
  }
  if ((statSync(path).mode & WRITABLE) === 0) throw new NothingChangedError(`${setting} is read-only here`);
  const earlier = currentValue(setting);
  const refusal = write(path, value);
  const kept = currentValue(setting);
  if (refusal === undefined && kept === value) return "changed";

  if (earlier !== null && kept !== earlier) write(path, earlier);
  const problem =
    refusal === undefined
      ? `the kernel reads '${value}' back as '${kept}'; declare that instead`
      : `the kernel refused '${value}' for ${setting} (${refusal})`;
  throw currentValue(setting) === earlier ? new NothingChangedError(problem) : new UserError(problem);
}

/** Gives the kernel's reason, if it refuses. */
function write(path: string, value: string): string | undefined {
  try {
    writeFileSync(path, `${value}\n`);
    return undefined;
  } catch (error) {
    return causeOf(error);
  }
}

/** As in sysctl.conf, a slash stands for a dot within one part, such as the interface `eth0/100`. */
function pathOf(setting: string): string {
  const parts = setting.split(".").map((part) => part.replaceAll("/", "."));
  if (parts.includes("..")) throw new UserError("a kernel setting's name cannot leave /proc/sys");
  return `/proc/sys/${parts.join("/")}`;
}

function currentValue(setting: string): string | null {
  const path = pathOf(setting);
  try {
    return readFileSync(path, "utf8").trim().replace(/\s+/g, " ");
  } catch (error) {
    // EIO is the answer of a setting that has no value yet, such as IPv6's stable_secret.
    if (isMissing(error) || codeOf(error) === "EIO") return null;
    if (codeOf(error) === "EISDIR") throw new NothingChangedError(`${setting} is a group of settings`);
    if ((statSync(path).mode & READABLE) === 0)
      throw new NothingChangedError(`${setting} can only be written, and holds no value`);
    throw error;
  }
}
