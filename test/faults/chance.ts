/** Seeded choices (mulberry32). A seed repeats the choices, though not their timing. */
export function seededChance(seed: number) {
  let state = seed >>> 0;
  const fraction = () => {
    state = (state + 0x6d2b79f5) >>> 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
  const between = (low: number, high: number) => low + Math.floor(fraction() * (high - low));
  return { between, pick: <T>(items: readonly T[]) => items[between(0, items.length)]! };
}

export type Chance = ReturnType<typeof seededChance>;
