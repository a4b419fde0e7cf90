import type { History } from "./history.ts";
import * as backups from "./rules/backups.ts";
import * as convergence from "./rules/convergence.ts";
import * as hooks from "./rules/hooks.ts";
import * as retention from "./rules/retention.ts";
import * as rollouts from "./rules/rollouts.ts";
import * as runs from "./rules/runs.ts";
import * as schedules from "./rules/schedules.ts";
import * as steps from "./rules/steps.ts";
import * as storage from "./rules/storage.ts";
import * as waves from "./rules/waves.ts";

/** Every function that these modules export is a rule, which yields a sentence for each violation. */
const RULES = [
  runs,
  steps,
  convergence,
  waves,
  rollouts,
  hooks,
  schedules,
  storage,
  retention,
  backups,
].flatMap((module) => Object.values<(history: History) => Iterable<string>>(module));

export function violationsIn(history: History) {
  return [...new Set(RULES.flatMap((rule) => [...rule(history)]))];
}
