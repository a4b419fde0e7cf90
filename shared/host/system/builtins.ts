import type { Builtins } from "../builtins/builtin.ts";
import { setPassword, setUpUser } from "./accounts/builtins.ts";
import { setSshKeys } from "./accounts/ssh-keys.ts";
import { apt } from "./packages/apt.ts";
import { setSysctl } from "./sysctl.ts";
import { removeUnpacked, unpack } from "./transfer/archive.ts";
import { download } from "./transfer/download.ts";

export const SYSTEM_BUILTINS: Builtins = {
  "mosa:apt": apt,
  "mosa:user": setUpUser,
  "mosa:password": setPassword,
  "mosa:ssh-keys": setSshKeys,
  "mosa:sysctl": setSysctl,
  "mosa:download": download,
  "mosa:unpack": unpack,
  "mosa:remove-unpacked": removeUnpacked,
};
