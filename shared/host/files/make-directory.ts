import { mkdirSync } from "node:fs";
import { UserError } from "../../protocol/errors.ts";
import { changeAt, type ChangeOptions, setAttributes } from "./change.ts";
import { NothingChangedError } from "./errors.ts";
import { makingIn } from "./kernel-files.ts";
import { defaultDirectoryMode, type Location, otherUserInControl } from "./location.ts";
import { removeAt, requireReplaceable } from "./remove.ts";

export function makeDirectory(path: string, options: ChangeOptions): Promise<boolean> {
  return changeAt(path, "make the directory", options, async ({ location, attributes, force, syncs }) => {
    const { existing } = location;
    if (existing?.stats.isDirectory()) {
      const changed = setAttributes(existing, attributes);
      if (changed) await syncs.metadata(existing);
      return changed;
    }
    requireReplaceable(location, force);
    if (!force && isDeliberateLink(location))
      throw new NothingChangedError(`${path} is a link; force => true replaces it with a directory`);
    removeAt(location, false);
    makingIn(location.directory, location.name, () => mkdirSync(location.pinned, 0o700));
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

/** A link such as /lib, or /var/www to a disk that may not be mounted yet, is meant unless another user made it. */
function isDeliberateLink({ directory, existing }: Location): boolean {
  return existing?.stats.isSymbolicLink() === true && otherUserInControl(directory, existing) === undefined;
}
