#!/usr/bin/env node
import { runPrecompiled } from "./precompiled.ts";

// These two may run every minute on every machine, and loading modules would be a third of their time.
if (process.argv[2] === "plan" || process.argv[2] === "apply") runPrecompiled();
else await (await import("./program.ts")).runProgram((name) => import(`./commands/${name}.ts`));
