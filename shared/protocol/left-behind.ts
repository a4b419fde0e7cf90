import { UserError } from "./errors.ts";
import { type Forgetting, type LeftBehind, type LeftBehindReason, nameOfThing } from "./ledger.ts";
import type { Plan } from "./plan.ts";

export const LEFT_BEHIND_HEADING = "No longer declared, and not taken back";

const REASONS: Readonly<Record<LeftBehindReason, string>> = {
  "not-pruned": "the policy does not prune",
  pending: "it has yet to be removed",
  kept: "it was declared with keep",
  changed: "somebody else has changed it",
  needed: "it is needed by",
  unsaved: "it cannot be restored:",
  "no-undo": "it has no undo",
  shared: "it is also held by the policy",
};

/** The policy can do no more about such a thing, so the run that lists it lets it go. */
export function isListedOnce(reason: LeftBehindReason): boolean {
  return reason === "no-undo" || reason === "shared";
}

/** Such as `file /etc/motd`, or `mode of file /etc/motd`. */
export function describeLeftBehind({ label, aspects }: LeftBehind): string {
  return aspects === undefined ? label : `${aspects.join(", ")} of ${label}`;
}

export function whyLeftBehind({ reason, detail }: LeftBehind): string {
  return detail === undefined ? REASONS[reason] : `${REASONS[reason]} ${detail}`;
}

/** What a run reports: what its last snapshot shows, and what only its plan did, since the ledger then let it go. */
export function leftBehindByRun(
  { leftBehind = [] }: Pick<Plan, "leftBehind">,
  atEnd: readonly LeftBehind[],
): LeftBehind[] {
  return [...atEnd, ...leftBehind.filter(({ reason }) => isListedOnce(reason))];
}

/** Those that the words name: by the thing, such as `path:/srv/a`, by its name alone, or by its declaration. */
export function namedLeftBehind(all: readonly LeftBehind[], words: readonly string[]): LeftBehind[] {
  const namesOf = ({ thing, declaration }: LeftBehind): string[] => [thing, nameOfThing(thing), declaration];
  const [known, wanted] = [new Set(all.flatMap(namesOf)), new Set(words)];
  const unknown = words.find((word) => !known.has(word));
  if (unknown !== undefined) throw new UserError(`Nothing called '${unknown}' is left behind.`);
  return all.filter((each) => namesOf(each).some((name) => wanted.has(name)));
}

/** The amendments that let them go. `everything` also ends the warning about a lost ledger. */
export function forgetting(chosen: readonly LeftBehind[], everything: boolean): Forgetting[] {
  const releases = chosen.map(({ thing, policy, aspects }): Forgetting => ({
    do: "release",
    thing,
    policy,
    ...(aspects && { aspects }),
  }));
  return everything ? [...releases, { do: "accept-loss" }] : releases;
}
