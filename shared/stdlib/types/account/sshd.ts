import { existsSync, readdirSync, readFileSync, realpathSync, type Stats, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { Accounts } from "../../../host/files/accounts.ts";
import { ifExists } from "../../../host/files/errors.ts";
import { capture } from "../../../host/process/capture.ts";
import { prepareCommand } from "../../../host/process/command.ts";
import type { LocalAccounts, LocalUser } from "./database.ts";

const READ = 0o4;
const SEARCH = 0o1;
const GROUP_WRITE = 0o020;
const OTHERS_WRITE = 0o002;
const CONFIGURATION = "/etc/ssh/sshd_config";

/** A file or directory for whose owner or mode sshd ignores a user's keys. */
export interface KeyRefusal {
  /** With no link in it. */
  readonly path: string;
  readonly stats: Stats;
  readonly reason: string;
}

/** What sshd demands of a file of keys, and of the directories above it. */
export class SshdRules {
  private readonly user: LocalUser;

  constructor(
    private readonly name: string,
    private readonly accounts: LocalAccounts,
  ) {
    this.user = accounts.requireUser(name);
  }

  async refusals(keyFile: string): Promise<KeyRefusal[]> {
    const chain = upwardsFrom(realpathSync(keyFile)).map((path) => ({ path, stats: statSync(path) }));
    // StrictModes looks as far up as the home, or to the root if a link has led out of that.
    const home = realpathSync(this.user.home);
    const checked = chain.slice(0, chain.findIndex(({ path }) => path === home) + 1 || undefined);
    const unsafe = checked.flatMap((entry) => {
      const reason = this.whyUnsafe(entry.stats);
      return reason === undefined ? [] : [{ ...entry, reason }];
    });
    if (unsafe.length > 0 && hasStrictModes()) return unsafe;

    // sshd opens the file as the user. An ACL may allow what the modes do not, and only a process can tell.
    const closed = chain.filter(({ stats }) => !this.isOpen(stats));
    if (closed.length === 0 || (await this.canRead(keyFile))) return [];
    return closed.map((entry) => ({ ...entry, reason: `is closed to ${this.name}` }));
  }

  /** Whether any sshd accepts this owner and mode on a file of keys, or on its directory. */
  accepts(stats: Stats): boolean {
    return (stats.mode & GROUP_WRITE) === 0 && this.whyUnsafe(stats) === undefined && this.isOpen(stats);
  }

  private whyUnsafe({ uid, gid, mode }: Stats): string | undefined {
    if (uid !== 0 && uid !== this.user.uid) return `belongs to uid ${uid}`;
    if (mode & OTHERS_WRITE) return "is writable by anyone";
    if (mode & GROUP_WRITE && !this.isPrivateGroup(gid)) return "is writable by its group";
    return undefined;
  }

  /** Debian's sshd, and no other, lets a group write if the user is its only member. */
  private isPrivateGroup(gid: number): boolean {
    return this.accounts.members(gid).join() === this.name && existsSync("/etc/debian_version");
  }

  private isOpen(stats: Stats): boolean {
    const { uid, gid, groups } = this.user;
    const inGroup = stats.gid === gid || groups.some((group) => this.accounts.gid(group) === stats.gid);
    const rights = stats.mode >> (stats.uid === uid ? 6 : inGroup ? 3 : 0);
    return uid === 0 || (rights & (stats.isDirectory() ? SEARCH : READ)) !== 0;
  }

  private async canRead(path: string): Promise<boolean> {
    const { argv, env } = await prepareCommand(
      { command: ["test", "-r", path], user: this.name },
      new Accounts(),
    );
    return (await capture(argv, { env })).exit === 0;
  }
}

function upwardsFrom(path: string): string[] {
  return path === "/" ? [path] : [path, ...upwardsFrom(dirname(path))];
}

/** The first value counts, and distributions include the drop-ins at the top. */
function hasStrictModes(): boolean {
  const dropIns = (ifExists(() => readdirSync(`${CONFIGURATION}.d`)) ?? [])
    .filter((name) => name.endsWith(".conf"))
    .map((name) => join(`${CONFIGURATION}.d`, name));
  const texts = [...dropIns.toSorted(), CONFIGURATION].map((path) =>
    ifExists(() => readFileSync(path, "utf8")),
  );
  return /^\s*StrictModes[\s="]+(\w+)/im.exec(texts.join("\n"))?.[1]?.toLowerCase() !== "no";
}
