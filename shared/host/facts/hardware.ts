import { type Detection, type ReadText, rowsOf } from "./detector.ts";

export function detectCpu(read: ReadText): Detection {
  const info = read("/proc/cpuinfo") ?? "";
  const count = info.match(/^processor\s*[:\d]/gm)?.length;
  if (count === undefined) return { facts: {} };
  const model = /^(?:model name|cpu)\s*:\s*(.+)$/m.exec(info)?.[1];
  return { facts: { cpu: { count, ...(model && { model }) } } };
}

export function detectMemory(read: ReadText): Detection {
  const kilobytes = new Map(rowsOf(read("/proc/meminfo")).map(([key, amount]) => [key, Number(amount)]));
  if (kilobytes.size === 0) return { facts: {} };
  const megabytes = (key: string): number => Math.floor((kilobytes.get(key) ?? 0) / 1024);
  return { facts: { memory: { total_mb: megabytes("MemTotal:"), swap_mb: megabytes("SwapTotal:") } } };
}

const NETWORK_OR_POOLED =
  /^(?:nfs4?|cifs|smb3|ceph|lustre|gpfs|beegfs|zfs|virtiofs|9p|fuse\.(?:glusterfs|ceph-fuse|sshfs))$/;

/** Storage only: kernel file systems and containers' mounts come and go. No size, as asking a dead NFS server hangs. */
export function detectMounts(read: ReadText): Detection {
  const rows = rowsOf(read("/proc/self/mounts")).map((row) => row.map(unescapeOctal));
  // A later mount hides an earlier one at the same path.
  const mounts = [...new Map(rows.map((row) => [row[1], row])).values()]
    .filter(
      ([device = "", path, type = ""]) =>
        path === "/" || NETWORK_OR_POOLED.test(type) || (device.startsWith("/") && type !== "squashfs"),
    )
    .map(([device = "", path = "", type = "", options = ""]) => [
      path,
      { device, type, options: options.split(",") },
    ]);
  return { facts: { mounts: Object.fromEntries(mounts) } };
}

function unescapeOctal(field: string): string {
  return field.replace(/\\([0-7]{3})/g, (_, code: string) => String.fromCharCode(Number.parseInt(code, 8)));
}
