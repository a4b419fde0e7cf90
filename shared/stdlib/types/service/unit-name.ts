const SUFFIX = /\.(service|socket|timer|target|path|(auto)?mount|swap|slice|scope|device)$/;

/** The parts of `PREFIX.TYPE` or `PREFIX@INSTANCE.TYPE`. A template's instance is empty. */
export interface UnitName {
  readonly prefix: string;
  readonly instance: string | undefined;
  readonly type: string;
}

/** As for systemctl, a name without a unit's suffix is a service's. */
export function withSuffix(name: string): string {
  return SUFFIX.test(name) ? name : `${name}.service`;
}

export function parseUnitName(unit: string): UnitName {
  const [, prefix = unit, instance, type = ""] = /^([^@]*)(?:@(.*))?\.(\w+)$/.exec(unit) ?? [];
  return { prefix, instance, type };
}

/** The names that a unit's file may have: its own, and then its template's. */
export function fileNamesOf(unit: string): string[] {
  const { prefix, instance, type } = parseUnitName(unit);
  return instance ? [unit, `${prefix}@.${type}`] : [unit];
}

/** The names whose drop-ins apply to a unit. For `a-b.service`, those are also `a-.service` and `service`. */
export function dropInNamesOf(unit: string): string[] {
  const { prefix, type } = parseUnitName(unit);
  const families = Array.from(
    prefix.matchAll(/(?<=.)-/g),
    ({ index }) => `${prefix.slice(0, index)}-.${type}`,
  );
  return [...fileNamesOf(unit), ...families, type];
}
