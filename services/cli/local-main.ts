import { runProgram } from "./program.ts";

// The entry of the bundle that launcher.ts runs precompiled.
void runProgram((name) =>
  name === "plan" ? import("./commands/plan.ts") : import("./commands/apply.ts"),
).then(exitOnceFlushed);

/** Without `process.exit`, Node would wait for V8's background optimizer to finish. */
function exitOnceFlushed(): void {
  process.stdout.write("", () => process.stderr.write("", () => process.exit()));
}
