import { ownValue } from "../../protocol/json.ts";
import { NothingChangedError } from "../files/errors.ts";
import type { Builtin } from "./builtin.ts";
import { FILE_BUILTINS } from "./files.ts";

export async function findBuiltin(name: string): Promise<Builtin> {
  const builtin =
    ownValue(FILE_BUILTINS, name) ?? ownValue((await import("../system/builtins.ts")).SYSTEM_BUILTINS, name);
  if (builtin === undefined) throw new NothingChangedError(`this version of Mosa has no builtin '${name}'`);
  return builtin;
}
