import type { Builtins } from "../builtins/builtin.ts";

export const SYSTEM_BUILTINS: Builtins = {};
