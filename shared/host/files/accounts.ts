import { readFileSync } from "node:fs";
import { capture } from "../process/capture.ts";
import { findProgram } from "../process/environment.ts";
import { ifExists, NothingChangedError } from "./errors.ts";

export interface Account {
  readonly name: string;
  readonly id: number;
  /** The whole record, split at its colons. */
  readonly fields: readonly string[];
}

/** Users or groups as they are now. Only those that the local file lacks (LDAP, say) cost a process. */
class AccountTable {
  private local: Map<string, Account> | undefined;
  private readonly remote = new Map<string, Promise<Account | undefined>>();

  constructor(private readonly database: "passwd" | "group") {}

  /** By name or by id. */
  find(key: string): Account | Promise<Account | undefined> {
    const known = this.findLocal(key) ?? this.remote.get(key);
    if (known !== undefined) return known;
    const asked = this.ask(key);
    this.remote.set(key, asked);
    return asked;
  }

  findLocal(key: string): Account | undefined {
    return (this.local ??= this.readLocal()).get(key);
  }

  async require(key: string): Promise<Account> {
    const account = await this.find(key);
    if (account !== undefined) return account;
    throw new NothingChangedError(`there is no ${this.database === "passwd" ? "user" : "group"} '${key}'`);
  }

  /** A number is taken as the id, whether or not an account has it. */
  async idOf(key: string): Promise<number> {
    return /^\d+$/.test(key) ? Number(key) : (await this.require(key)).id;
  }

  private readLocal(): Map<string, Account> {
    const accounts = new Map<string, Account>();
    const text = ifExists(() => readFileSync(`/etc/${this.database}`, "utf8")) ?? "";
    // Backwards, because the first record of a name or an id is the one that counts.
    for (const account of parseAccounts(text).reverse()) {
      accounts.set(account.name, account).set(String(account.id), account);
    }
    return accounts;
  }

  private async ask(key: string): Promise<Account | undefined> {
    if (findProgram("getent") === undefined) return undefined;
    return parseAccounts((await capture(["getent", "--", this.database, key])).stdout)[0];
  }
}

function parseAccounts(text: string): Account[] {
  return text.split("\n").flatMap((line) => {
    const fields = line.split(":");
    const [name = "", , id = ""] = fields;
    return /^\d+$/.test(id) ? [{ name, id: Number(id), fields }] : [];
  });
}

export class Accounts {
  readonly users = new AccountTable("passwd");
  readonly groups = new AccountTable("group");
}
