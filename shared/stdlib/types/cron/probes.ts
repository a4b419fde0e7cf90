import { lstatSync } from "node:fs";
import { ifExists } from "../../../host/files/errors.ts";

export function observeCrontab(path: string): { hard_linked: boolean } {
  const stats = ifExists(() => lstatSync(path));
  return { hard_linked: stats !== undefined && stats.isFile() && stats.nlink > 1 };
}
