#!/usr/bin/env node
import { UserError } from "../../shared/protocol/errors.ts";
import { buildProgram } from "./program.ts";
import { printError } from "./support/output.ts";

// `mosa … | head` closes the pipe early, which is no failure.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

try {
  const program = await buildProgram(process.argv.slice(2));
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof UserError)) throw error;
  printError(error.message);
  process.exitCode = 1;
}
