import type { Keeper } from "../../../descriptors/thing.ts";
import { missingParents } from "../../file/keeper.ts";
import { REMOVED_FILES } from "../thing.ts";
import { readReceipt } from "./receipt.ts";
import { removeUnpacked } from "./remove.ts";

export const archiveKeeper: Keeper = {
  read: async ({ name }) => ({ unpacked: readReceipt(name) !== undefined }),

  byproducts: async (receipt) => missingParents(receipt),

  save: async (_, before) => (before.unpacked ? { aspect: "unpacked", reason: REMOVED_FILES } : undefined),

  async restore(restorations, call) {
    for (const { name } of restorations) await removeUnpacked({ receipt: name, rest: [] }, call);
  },
};
