import { readdirSync } from "node:fs";
import { ROOT } from "../support/cli.ts";
import type { Row } from "./row.ts";

const DIRECTORY = `${ROOT}test/conformance/rows`;

/** Each file in rows/ exports its `rows`. */
export async function loadRows(): Promise<Row[]> {
  const modules = await Promise.all(readdirSync(DIRECTORY).map((name) => import(`${DIRECTORY}/${name}`)));
  return modules.flatMap(({ rows }) => rows);
}
