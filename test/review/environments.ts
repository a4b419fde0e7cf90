import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createToken } from "../security/support.ts";
import type { Fleet } from "../support/fleet.ts";

export async function addAgentsIn(fleet: Fleet, environment: string, names: string[]) {
  const file = join(fleet.directory, `${environment}.token`);
  writeFileSync(file, await createToken(fleet, { role: "join", environments: [environment] }));
  await Promise.all(names.map((name) => fleet.addAgent(name, ["--join-token-file", file])));
}
