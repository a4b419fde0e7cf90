import type { OpenPolicy } from "../../../shared/host/open-policy.ts";
import type { PathFilter } from "../../../shared/host/policy-directory.ts";
import { prefixWithin } from "../../../shared/host/policy-scope.ts";
import { type Checkout, readCheckout } from "./checkout.ts";

/**
 * The commit of a policy with modules. That commit has the lock, and so stands for any module that is as it was pinned.
 * The files of any other must be in the commit itself.
 */
export function readPolicyCheckout({ root, own, isOwn, modules }: OpenPolicy): Checkout | undefined {
  const onDisk = new Map(own);
  const filters = [isOwn];
  for (const { files, local } of modules) {
    const prefix = local && prefixWithin(root, local.directory);
    if (!local || prefix === undefined) continue;
    for (const [path, bytes] of files) onDisk.set(prefix + path, bytes);
    filters.push(below(prefix, local.isOwn));
  }
  const checkout = readCheckout(root, onDisk, (path) => filters.some((includes) => includes(path)));
  if (checkout === undefined) return undefined;
  const isUncommitted = modules.some(({ files, local }) => {
    if (!local?.isChanged) return false;
    const { id, dirty } = readCheckout(local.directory, files, local.isOwn)?.commit ?? {};
    return id !== checkout.commit.id || dirty;
  });
  return isUncommitted ? { ...checkout, commit: { ...checkout.commit, dirty: true } } : checkout;
}

/** It also takes the directories on the way, any of which may be a submodule. */
function below(prefix: string, includes: PathFilter): PathFilter {
  return (path) =>
    (path.endsWith("/") && prefix.startsWith(path)) ||
    (path.startsWith(prefix) && includes(path.slice(prefix.length)));
}
