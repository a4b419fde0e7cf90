import { lstatSync, readdirSync, readFileSync, type Stats } from "node:fs";
import { dirname, join } from "node:path";
import { Accounts } from "../../../host/files/accounts.ts";
import { ifExists } from "../../../host/files/errors.ts";
import { readUseraddDefaults } from "./useradd-defaults.ts";

// useradd forgets the ids of a removed user, whose home stays. By itself it would give that home to the next new user.

interface NewUser {
  readonly name: string;
  readonly home: string | undefined;
  readonly system: boolean;
}

interface Range {
  readonly min: number;
  readonly max: number;
}

/** The flags of useradd by which a user gets the ids of its home if no account has them, and no other home's. */
export async function idFlagsFor({ name, home, system }: NewUser): Promise<string[]> {
  const { HOME = "/home" } = await readUseraddDefaults();
  const ownHome = home ?? join(HOME, name);
  const { users, groups } = new Accounts();
  const prefix = system ? "SYS_" : "";
  const uids = readRange(`${prefix}UID`);

  const own = directoryAt(ownHome);
  if (own && isIn(uids, own.uid) && !(await users.find(String(own.uid)))) {
    const takesGid = isIn(readRange(`${prefix}GID`), own.gid) && !(await groups.find(String(own.gid)));
    const gidLimits = takesGid ? ["MIN", "MAX"].map((end) => `--key=${prefix}GID_${end}=${own.gid}`) : [];
    return [`--uid=${own.uid}`, ...gidLimits];
  }

  const others = [...new Set([HOME, dirname(ownHome)])].flatMap(directoriesIn);
  if (others.every(({ uid }) => !isIn(uids, uid) || users.findLocal(String(uid)))) return [];
  // Its group gets the same number, if that is free.
  const taken = new Set(others.flatMap(({ uid, gid }) => [uid, gid]).filter((id) => isIn(uids, id)));
  for (const id of candidates(uids, system ? undefined : Math.max(...taken))) {
    const isFree = !taken.has(id) && !(await users.find(String(id))) && !(await groups.find(String(id)));
    if (isFree) return [`--uid=${id}`];
  }
  return [];
}

/** As for useradd, regular ids count up from the highest in use, and system ids count down. */
function* candidates({ min, max }: Range, highest: number | undefined): Generator<number> {
  for (let uid = (highest ?? max) + 1; uid <= max; uid++) yield uid;
  for (let uid = highest ?? max; uid >= min; uid--) yield uid;
}

function directoriesIn(directory: string): Stats[] {
  const names = ifExists(() => readdirSync(directory)) ?? [];
  return names.flatMap((name) => directoryAt(join(directory, name)) ?? []);
}

/** Undefined also for one that root may not look at, such as a FUSE mount. */
function directoryAt(path: string): Stats | undefined {
  try {
    const stats = lstatSync(path);
    return stats.isDirectory() ? stats : undefined;
  } catch {
    return undefined;
  }
}

/** For a kind of id such as `UID` or `SYS_GID`, with the defaults of login.defs(5). */
function readRange(kind: string): Range {
  const text = ifExists(() => readFileSync("/etc/login.defs", "utf8")) ?? "";
  const setting = (key: string, fallback: number): number =>
    Number([...text.matchAll(new RegExp(`^\\s*${key}\\s+(\\d+)`, "gm"))].at(-1)?.[1] ?? fallback);
  const firstRegular = setting(`${kind.replace("SYS_", "")}_MIN`, 1000);
  return kind.startsWith("SYS_")
    ? { min: setting(`${kind}_MIN`, 101), max: setting(`${kind}_MAX`, firstRegular - 1) }
    : { min: firstRegular, max: setting(`${kind}_MAX`, 60_000) };
}

function isIn({ min, max }: Range, id: number): boolean {
  return id >= min && id <= max;
}
