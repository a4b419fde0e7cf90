const NAME = "[A-Za-z0-9_.-]+";
const RECIPE = `(?:${NAME}::)?${NAME}(?:@\\d+(?:\\.\\d+){1,2})?`;
const BARE = new RegExp(`^${RECIPE}$`);
const BRACKETED = new RegExp(`^(?:role\\[${NAME}\\]|recipe\\[${RECIPE}\\])$`);

/** An entry as it is stored, with a bare `x` as `recipe[x]`; undefined if it is invalid. */
export function runListEntry(given: unknown): string | undefined {
  if (typeof given !== "string") return undefined;
  if (BARE.test(given)) return `recipe[${given}]`;
  return BRACKETED.test(given) ? given : undefined;
}

export function describeBadEntry(given: unknown): string {
  return `${JSON.stringify(given)} is no run-list entry; write one like web, recipe[web::tls] or role[web].`;
}
