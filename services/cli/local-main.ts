import { setFlagsFromString } from "node:v8";
import { runProgram } from "./program.ts";

// The entry of the bundle that launcher.ts runs precompiled.

void runProgram(async (name) => {
  const command = await (name === "plan" ? import("./commands/plan.ts") : import("./commands/apply.ts"));
  // Last, since a changed flag voids the saved bytecode of whatever is loaded after it.
  optimizeLess();
  return command;
}).then(exitOnceFlushed);

/** V8's defaults suit a long life. In a run this short, its most thorough optimizing takes longer than it saves. */
function optimizeLess(): void {
  // V8 complains of a flag that it does not know.
  const v8 = Number.parseInt(process.versions.v8);
  if (v8 <= 13) setFlagsFromString("--max-inlined-bytecode-size-cumulative=200");
  if (v8 === 11) setFlagsFromString("--interrupt-budget=120000");
}

/** Left to end by itself, Node would first wait for the optimizer's queue. */
function exitOnceFlushed(): void {
  process.stdout.write("", () => process.stderr.write("", () => process.exit()));
}
