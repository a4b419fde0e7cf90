// The characters are Chef's. A name of dots alone is left out, since it cannot be a path segment.
export const NODE_NAME_PATTERN = "^(?!\\.+$)[A-Za-z0-9_.:-]{1,255}$";
export const ENVIRONMENT_NAME_PATTERN = "^(?!\\.+$)[A-Za-z0-9_.-]{1,255}$";

export function isNodeName(name: string): boolean {
  return new RegExp(NODE_NAME_PATTERN).test(name);
}

export function isEnvironmentName(name: string): boolean {
  return new RegExp(ENVIRONMENT_NAME_PATTERN).test(name);
}

export const SCHEDULE_NAME_PATTERN = "^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$";
