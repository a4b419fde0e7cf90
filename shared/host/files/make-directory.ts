import { mkdirSync, statSync } from "node:fs";
import { UserError } from "../../protocol/errors.ts";
import { changeAt, type ChangeOptions, setAttributes } from "./change.ts";
import { NothingChangedError } from "./errors.ts";
import { defaultDirectoryMode, type Location, otherUserInControl } from "./location.ts";
import { removeAt } from "./remove.ts";

export function makeDirectory(path: string, options: ChangeOptions): Promise<boolean> {
  return changeAt(path, "make the directory", options, async ({ location, attributes, force, syncs }) => {
    const { existing } = location;
    if (existing?.stats.isDirectory()) {
      const changed = setAttributes(existing, attributes);
      if (changed) await syncs.metadata(existing);
      return changed;
    }
    if (!force && isLinkedDirectory(location)) {
      throw new NothingChangedError(`${path} is a link to a directory; force => true replaces the link`);
    }
    removeAt(location, false);
    mkdirSync(location.pinned, 0o700);
    const made = location.directory.child(location.name);
    try {
      if (!made?.stats.isDirectory()) throw new UserError(`${path} was replaced while it was being made`);
      setAttributes(made, { ...attributes, mode: attributes.mode ?? defaultDirectoryMode(made) });
      await syncs.metadata(made);
    } finally {
      made?.close();
    }
    return true;
  });
}

/** Such a link, /lib or a /var/www moved to another disk, is there on purpose unless another user made it. */
function isLinkedDirectory({ directory, existing, pinned }: Location): boolean {
  if (!existing?.stats.isSymbolicLink() || otherUserInControl(directory, existing) !== undefined)
    return false;
  return statSync(pinned, { throwIfNoEntry: false })?.isDirectory() ?? false;
}
