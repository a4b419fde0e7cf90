import { setTimeout as sleep } from "node:timers/promises";

/** Waits for a condition and returns its truthy value. A condition that throws is not met yet. */
export async function until<T>(what: string, condition: () => T | Promise<T>, limitMs = 60_000) {
  const deadline = Date.now() + limitMs;
  let cause: unknown;
  for (let pause = 10; Date.now() < deadline; pause = Math.min(pause * 1.5, 200)) {
    try {
      const value = await condition();
      if (value) return value as Exclude<NonNullable<T>, false>;
    } catch (error) {
      cause = error;
    }
    await sleep(pause);
  }
  throw new Error(`Gave up waiting until ${what}`, { cause });
}
