export function number(value: number): string {
  return value.toLocaleString("en-US");
}

/** `1 node`, `2 nodes`. */
export function counted(count: number, noun: string): string {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function shortRevision(revision: string): string {
  return revision.slice(0, 12);
}
