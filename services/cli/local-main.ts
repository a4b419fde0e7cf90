import { runProgram } from "./program.ts";

// The entry of the bundle that precompiled.ts runs.
void runProgram((name) => (name === "plan" ? import("./commands/plan.ts") : import("./commands/apply.ts")));
