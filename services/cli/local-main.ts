import { runProgram } from "./program.ts";

// The entry of the bundle that launcher.ts runs precompiled.
void runProgram((name) =>
  name === "plan" ? import("./commands/plan.ts") : import("./commands/apply.ts"),
).then(exitOnceFlushed);

/** Left to end by itself, Node would first wait for the optimizer's queue. */
function exitOnceFlushed(): void {
  process.stdout.write("", () => process.stderr.write("", () => process.exit()));
}
