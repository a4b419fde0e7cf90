export function number(value: number): string {
  return value.toLocaleString("en-US");
}

export function shortRevision(revision: string): string {
  return revision.slice(0, 12);
}

/** Colour codes are for terminals, and only clutter a page. */
export function withoutColours(output: string): string {
  // oxlint-disable-next-line no-control-regex
  return output.replace(/\u001b\[[\d;]*m/g, "");
}
