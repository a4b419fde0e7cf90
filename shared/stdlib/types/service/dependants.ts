import { membersOf, serviceStateOf, showUnits, type UnitStatus } from "./systemctl.ts";

// The other units that systemd stops for the sake of one.

/** Every unit conflicts with these, and they are active only during a shutdown. */
const SHUTDOWN_TARGETS: ReadonlySet<string> = new Set(["shutdown.target", "umount.target"]);

/** The active units that stop with these. */
export function dependantsOf(units: readonly UnitStatus[]): Promise<string[]> {
  return stoppedFrom(units.filter(isActive).flatMap(directDependants), units);
}

/** The active units that stop when this one starts. */
export async function conflictsOf(unit: UnitStatus): Promise<string[]> {
  if (isActive(unit)) return [];
  const conflicting = [unit.Conflicts, unit.ConflictedBy].flatMap(membersOf);
  return stoppedFrom(
    conflicting.filter((name) => !SHUTDOWN_TARGETS.has(name)),
    [unit],
  );
}

async function stoppedFrom(first: readonly string[], causes: readonly UnitStatus[]): Promise<string[]> {
  const asked = new Set(causes.map(({ Id }) => Id));
  const stopped: string[] = [];
  for (let next = first; next.length > 0;) {
    const names = [...new Set(next)].filter((name) => !asked.has(name));
    for (const name of names) asked.add(name);
    const active = (await showUnits(names)).filter(isActive);
    stopped.push(...active.map(({ Id }) => Id));
    next = active.flatMap(directDependants);
  }
  return stopped.toSorted();
}

function directDependants({
  RequiredBy,
  RequisiteOf,
  BoundBy,
  ConsistsOf,
  PropagatesStopTo,
}: UnitStatus): string[] {
  return [RequiredBy, RequisiteOf, BoundBy, ConsistsOf, PropagatesStopTo].flatMap(membersOf);
}

function isActive(status: UnitStatus): boolean {
  return serviceStateOf(status) !== "stopped";
}
