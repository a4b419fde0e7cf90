import type { Snapshot } from "../protocol/snapshot.ts";
import { type Drift, findMismatch } from "../protocol/verification.ts";
import { type Declaration, nameOf, originOf } from "./resolver/declaration.ts";

/** The verified execs that another run would execute again. A refresh has no lasting state to compare. */
export function findDrift(declarations: readonly Declaration[], { observations }: Snapshot): Drift[] {
  return declarations.flatMap((declaration) => {
    const { exec } = declaration;
    if (exec?.verify === undefined || exec.refreshOnly) return [];
    const mismatch = findMismatch(exec.guards, observations, exec.options.sensitive);
    if (mismatch === undefined) return [];
    return { name: nameOf(declaration), origin: originOf(declaration), verify: exec.verify, ...mismatch };
  });
}
