import { posix } from "node:path";
import { type BuiltinCall, mustRun } from "../../../host/executor/builtin-call.ts";
import { causeOf } from "../../../host/files/errors.ts";
import { sha256 } from "../../../protocol/hash.ts";
import type { Json } from "../../../protocol/json.ts";
import { thingOf, type ThingState } from "../../../protocol/ledger.ts";
import type { Keeper, Restoration } from "../../descriptors/thing.ts";
import { setUpUser } from "./builtins.ts";
import { type LocalAccounts, readAccounts } from "./database.ts";
import { unsavedAccount } from "./group-keeper.ts";
import { passwordOf } from "./probes.ts";
import { removeUser } from "./remove-user.ts";
import { userState } from "./thing.ts";
import { readUseraddDefaults } from "./useradd-defaults.ts";

type UserMemo = {
  /** Only of a user that Mosa made. */
  readonly made?: { readonly withHome: boolean; readonly lackedGroup: boolean };
  /** The group of its name was made for it. */
  readonly ownsGroup?: boolean;
  /** Its groups before Mosa first set them. */
  readonly groups?: readonly string[];
};

const NO_PASSWORD = "!";

export const userKeeper: Keeper = {
  async remember({ name, memo }, { step, declared }, context): Promise<Json> {
    const known = (memo ?? {}) as UserMemo;
    const accounts = context.once(readAccounts);
    const user = accounts.user(name);
    if (user !== undefined) return "groups" in declared ? { groups: user.groups, ...known } : known;
    const withHome = step.command.includes("create_home=true");
    return { ...known, made: { withHome, lackedGroup: accounts.gid(name) === undefined } };
  },

  async review({ name, memo }, context): Promise<Json> {
    const known = memo as UserMemo;
    const hasOwnGroup = known.made?.lackedGroup && context.once(readAccounts).user(name)?.group === name;
    return hasOwnGroup ? { ...known, ownsGroup: true } : known;
  },

  async read({ name, memo }, wants, context): Promise<ThingState> {
    const accounts = context.once(readAccounts);
    const user = accounts.user(name);
    if (user === undefined) return { exists: false };
    // No membership can return to a group that is gone, so it counts as there.
    const gone = (memo as UserMemo).groups?.filter((group) => accounts.gid(group) === undefined) ?? [];
    const password = wants("password") ? passwordOf(name, context) : undefined;
    return {
      ...userState({ exists: true, ...user, groups: [...user.groups, ...gone] }),
      ...(password !== undefined && { password: sha256(password) }),
    };
  },

  /** Its own group outlasts it if that has other members, or is not its primary one when `absent` removes it. */
  companions: async ({ name, memo }) =>
    (memo as UserMemo).ownsGroup
      ? [{ thing: thingOf("group", name), start: { exists: false }, memo: null }]
      : [],

  async save(name, before, declared, saved, context) {
    if (!("password" in before)) return unsavedAccount(before, declared);
    return saved.put(Buffer.from(passwordOf(name, context) ?? "")).then(
      () => undefined,
      (error) => ({ aspect: "password", reason: causeOf(error) }),
    );
  },

  async defaults(name, _, context) {
    const { HOME = "/home", SHELL = "" } = await context.once(readUseraddDefaults);
    const home = posix.join(HOME, name);
    return { group: name, groups: [], home, shell: SHELL, comment: "", password: sha256(NO_PASSWORD) };
  },

  async obstacle(restoration, context) {
    const unsaved = whyUnrestorable(restoration, context.once(readAccounts));
    return unsaved === undefined ? undefined : { unsaved };
  },

  async restore(restorations, call) {
    for (const restoration of restorations) {
      const { name, memo, target } = restoration;
      if (target.exists) await restoreAttributes(restoration, call);
      else await removeUser(name, (memo as UserMemo).ownsGroup ?? false, call);
    }
  },
};

function whyUnrestorable(restoration: Restoration, accounts: LocalAccounts): string | undefined {
  const { name, memo, target } = restoration;
  const { uid, group } = target;
  const other = typeof uid === "number" && accounts.usersWith(uid).find((each) => each !== name);
  if (other) return `the user ${other} has its earlier uid`;
  if ("password" in target && earlierPassword(restoration) === undefined) return "its saved password is lost";
  if (group === undefined || (group === name && (memo as UserMemo).made)) return undefined;
  const found = typeof group === "string" ? accounts.gid(group) : accounts.groupWith(Number(group));
  return found === undefined ? "its earlier group is gone" : undefined;
}

function earlierPassword({ target: { password }, saved }: Restoration): string | undefined {
  if (password === sha256(NO_PASSWORD)) return NO_PASSWORD;
  const content = typeof password === "string" ? saved.get(password) : undefined;
  return content && Buffer.from(content).toString();
}

async function restoreAttributes(restoration: Restoration, call: BuiltinCall): Promise<void> {
  const { name, memo, target } = restoration;
  const accounts = readAccounts();
  const exists = (group: Json): boolean => typeof group === "string" && accounts.gid(group) !== undefined;
  if (target.group === name && !exists(name)) await mustRun(call, ["groupadd", name]);
  await setUpUser(
    {
      user: name,
      uid: word(target.uid),
      gid: undefined,
      group: word(target.group),
      groups: Array.isArray(target.groups) ? target.groups.filter(exists).map(word).join() : undefined,
      home: word(target.home),
      shell: word(target.shell),
      comment: word(target.comment),
      system: false,
      create_home: (memo as UserMemo).made?.withHome ?? false,
    },
    call,
  );
  const password = earlierPassword(restoration);
  if (password !== undefined)
    await mustRun(call, ["chpasswd", "--encrypted"], { stdin: `${name}:${password}\n` });
}

function word(value: Json | undefined): string | undefined {
  return typeof value === "string" || typeof value === "number" ? String(value) : undefined;
}
