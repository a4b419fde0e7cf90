import type { ThingState } from "../../../protocol/ledger.ts";
import type { Keeper } from "../../descriptors/thing.ts";
import { locate, newMemo } from "./locate.ts";

export const versionKeeper: Keeper = {
  remember: async (_, { step }) => newMemo(step),

  async read(thing, _, context): Promise<ThingState> {
    const { packages, id } = await locate(thing, context);
    return packages.present.has(id)
      ? { installed: true, version: packages.version(id) }
      : { installed: false };
  },

  save: async (_, { version }) =>
    typeof version === "string"
      ? { aspect: "version", reason: `its earlier version, ${version}, does not return` }
      : undefined,

  // It is never saved, and so never restored.
  async restore() {},
};
