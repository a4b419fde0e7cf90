import { machine, release, type } from "node:os";
import { className, type Detection, type ReadText } from "./detector.ts";

const FAMILIES: ReadonlyMap<string, string> = new Map([
  ["debian", "debian"],
  ["ubuntu", "debian"],
  ["rhel", "redhat"],
  ["fedora", "redhat"],
  ["centos", "redhat"],
  ["suse", "suse"],
  ["sles", "suse"],
  ["opensuse", "suse"],
  ["arch", "arch"],
]);

export function detectOs(read: ReadText): Detection {
  const fields = parseOsRelease(read("/etc/os-release") ?? read("/usr/lib/os-release") ?? "");
  const id = fields.get("ID") ?? "linux";
  const relatives = [id, ...(fields.get("ID_LIKE")?.split(/\s+/) ?? [])];
  const family = relatives.map((name) => FAMILIES.get(name)).find((name) => name !== undefined) ?? id;
  const version = fields.get("VERSION_ID");
  const major = version?.split(".")[0];
  const codename = fields.get("VERSION_CODENAME");
  const editions = [major, version, codename].filter((edition) => edition !== undefined);
  return {
    facts: {
      os: {
        id,
        family,
        name: fields.get("PRETTY_NAME") ?? fields.get("NAME") ?? "Linux",
        ...(version && { version, major }),
        ...(codename && { codename }),
      },
    },
    classes: [className(family), className(id), ...editions.map((edition) => className(id, edition))],
  };
}

/** The file is a list of shell assignments. An empty value counts as none. */
function parseOsRelease(text: string): Map<string, string> {
  const fields = new Map<string, string>();
  for (const line of text.split("\n")) {
    const [, key, quoted] = /^([A-Z0-9_]+)=(.*)$/.exec(line.trim()) ?? [];
    const value = unquote(quoted ?? "");
    if (key && value) fields.set(key, value);
  }
  return fields;
}

function unquote(value: string): string {
  if (/^'.*'$/.test(value)) return value.slice(1, -1);
  return value.replace(/^"(.*)"$/, "$1").replace(/\\(["\\$`])/g, "$1");
}

export function detectKernel(read: ReadText): Detection {
  const bootId = read("/proc/sys/kernel/random/boot_id")?.trim();
  return {
    facts: {
      kernel: { name: type(), release: release() },
      architecture: machine(),
      ...(bootId && { boot_id: bootId }),
    },
    classes: [className(type()), className(machine())],
  };
}

export function detectInit(read: ReadText): Detection {
  const init = initSystem(read);
  return { facts: { init }, classes: init === "none" ? [] : [init] };
}

/** What runs, not what is installed: many containers hold systemd's files and never start it. */
function initSystem(read: ReadText): string {
  if (read("/run/systemd/system") !== undefined) return "systemd";
  if (read("/run/openrc") !== undefined) return "openrc";
  return read("/etc/init.d") === undefined ? "none" : "sysv";
}
