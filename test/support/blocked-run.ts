import { existsSync, writeFileSync } from "node:fs";
import { scratch } from "./files.ts";
import type { Fleet } from "./fleet.ts";
import { awaiting } from "./steps.ts";
import { until } from "./until.ts";

/** Keeps a node in the middle of a run, so that others queue behind it, until the returned function is called. */
export async function blockNode(fleet: Fleet, node: string) {
  const directory = scratch();
  const command = `touch ${directory}/started; ${awaiting(`${directory}/go`)}`;
  await fleet.assign(`node default { exec { 'block': command => '${command}' } }`, [node]);
  await fleet.queue(node);
  await until(`${node} is in its step`, () => existsSync(`${directory}/started`));
  return () => writeFileSync(`${directory}/go`, "");
}
