import * as agent from "./commands/agent.ts";
import { runProgram } from "./program.ts";

// The entry of mosa-agent.mjs, which is `mosa agent` and nothing else.
if (process.argv[2] !== "--version") process.argv.splice(2, 0, "agent");
await runProgram(async () => agent);
