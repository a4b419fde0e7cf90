import { className, type Detection, type ReadText } from "./detector.ts";

/** By what the firmware calls its vendor and product. */
const HYPERVISORS: readonly (readonly [RegExp, string])[] = [
  [/KVM|QEMU|OpenStack|DigitalOcean|Hetzner|Google Compute/, "kvm"],
  [/Amazon EC2(?!.*\.metal)/, "amazon"],
  [/VMware/, "vmware"],
  [/VirtualBox|innotek/, "virtualbox"],
  [/Microsoft.*Virtual Machine/, "hyperv"],
  [/Xen/, "xen"],
  [/Parallels/, "parallels"],
];

export function detectVirtualization(read: ReadText): Detection {
  const container = containerName(read);
  const name = container ?? hypervisorName(read);
  if (name === undefined) return { facts: { virtualization: { type: "physical" } }, classes: ["physical"] };
  const type = container === undefined ? "vm" : "container";
  return {
    facts: { virtualization: { type, name } },
    classes: name === "unknown" ? [type] : [type, className(name)],
  };
}

function containerName(read: ReadText): string | undefined {
  const environment = read("/proc/1/environ") ?? "";
  const declared =
    read("/run/systemd/container")?.trim() || /(?:^|\0)container=([^\0]+)/.exec(environment)?.[1];
  if (declared) return declared;
  if (read("/run/.containerenv") !== undefined) return "podman";
  if (read("/.dockerenv") !== undefined) return "docker";
  return isPod(read, environment) ? "kubernetes" : undefined;
}

/** With cgroup v2 a pod sees its cgroup as the root. Its environment may be closed to us, and its token not mounted. */
function isPod(read: ReadText, environment: string): boolean {
  return (
    /(?:^|\0)KUBERNETES_SERVICE_HOST=/.test(environment) ||
    read("/var/run/secrets/kubernetes.io") !== undefined ||
    (read("/proc/1/cgroup") ?? "").includes("kubepods") ||
    /\/pods\/[^/ ]+\/etc-hosts \/etc\/hosts /.test(read("/proc/self/mountinfo") ?? "")
  );
}

function hypervisorName(read: ReadText): string | undefined {
  const firmware = ["sys_vendor", "product_name"]
    .map((file) => read(`/sys/class/dmi/id/${file}`)?.trim() ?? "")
    .join(" ");
  const known = HYPERVISORS.find(([pattern]) => pattern.test(firmware))?.[1];
  return known ?? (/^flags.* hypervisor\b/m.test(read("/proc/cpuinfo") ?? "") ? "unknown" : undefined);
}
