import { runProgram } from "./program.ts";

// The entry of the bundle that launcher.ts runs precompiled.
void runProgram((name) => (name === "plan" ? import("./commands/plan.ts") : import("./commands/apply.ts")));
