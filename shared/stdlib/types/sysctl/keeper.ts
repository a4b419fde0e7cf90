import { anyText } from "../../descriptors/readers.ts";
import type { Keeper } from "../../descriptors/thing.ts";
import { observeSetting, writeSetting } from "./kernel.ts";
import { counterpartOf } from "./thing.ts";

/** The memo is the earlier value of the setting's counterpart, if it has one. */
export const settingKeeper: Keeper = {
  read: async ({ name }) => observeSetting(name),

  async remember({ name, memo }) {
    const counterpart = counterpartOf(name);
    return memo ?? (counterpart === undefined ? undefined : observeSetting(counterpart).value);
  },

  save: async (_, { value }) => (value === null ? { aspect: "value", reason: "it had no value" } : undefined),

  async restore(restorations) {
    for (const { name, target, memo } of restorations) {
      const counterpart = target.value === "0" && memo !== "0" ? counterpartOf(name) : undefined;
      // A limit that was zero can become so again only through its counterpart.
      await writeSetting({ setting: counterpart ?? name, value: anyText(counterpart ? memo : target.value) });
    }
  },
};
