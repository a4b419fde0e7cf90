import { readlinkSync, renameSync, symlinkSync } from "node:fs";
import { UserError } from "../../protocol/errors.ts";
import { changeAt, type ChangeOptions, setAttributes } from "./change.ts";
import { asNothingChanged } from "./errors.ts";
import { refuseMounts, removeAt, requireReplaceable } from "./remove.ts";
import { TemporaryPath } from "./temporary-path.ts";

/** Makes or repoints a symbolic link, with no moment at which there is none. */
export function makeLink(path: string, target: string, options: ChangeOptions): Promise<boolean> {
  return changeAt(path, "make the link", options, async ({ location, attributes, force }) => {
    const { existing, directory } = location;
    if (existing?.stats.isSymbolicLink() && readlinkSync(location.pinned) === target) {
      return setAttributes(existing, attributes);
    }
    requireReplaceable(location, force);
    if (existing?.stats.isFile()) refuseMounts(directory, existing);
    const candidate = new TemporaryPath(location);
    candidate.create((pinned) => symlinkSync(target, pinned));
    const made = directory.child(candidate.name);
    try {
      if (!made?.stats.isSymbolicLink()) throw new UserError(`${path} was replaced while it was being made`);
      setAttributes(made, attributes);
      if (existing?.stats.isDirectory()) removeAt(location, force);
      renameSync(candidate.pinned, location.pinned);
      return true;
    } catch (error) {
      candidate.remove();
      throw asNothingChanged(error, `make the link ${path}`);
    } finally {
      made?.close();
    }
  });
}
