import { mustRun } from "../../../host/executor/builtin-call.ts";
import { type LedgerEntry, thingOf, type ThingState } from "../../../protocol/ledger.ts";
import type { Keeper } from "../../descriptors/thing.ts";
import { readAccounts } from "./database.ts";
import { REMOVED_ACCOUNT } from "./thing.ts";

export const groupKeeper: Keeper = {
  async read({ name }, _, context): Promise<ThingState> {
    const gid = context.once(readAccounts).gid(name);
    return gid === undefined ? { exists: false } : { exists: true, gid };
  },

  save: async (_, before, declared) => unsavedAccount(before, declared),

  async obstacle({ now, target }, context) {
    const accounts = context.once(readAccounts);
    if (target.exists) {
      const other = accounts.groupWith(Number(target.gid));
      return other === undefined ? undefined : { unsaved: `the group ${other} has its earlier gid` };
    }
    const members = accounts.members(Number(now.gid));
    return members.length > 0 ? { neededBy: members.map((user) => thingOf("user", user)) } : undefined;
  },

  async restore(restorations, call) {
    for (const { name, target } of restorations)
      await mustRun(
        call,
        target.exists ? ["groupmod", "--gid", `${Number(target.gid)}`, name] : ["groupdel", name],
      );
  },
};

export function unsavedAccount(before: ThingState, declared: ThingState): LedgerEntry["unsaved"] {
  return before.exists && declared.exists === false
    ? { aspect: "exists", reason: REMOVED_ACCOUNT }
    : undefined;
}
