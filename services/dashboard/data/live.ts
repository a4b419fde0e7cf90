import { useEffect, useRef, useState } from "preact/hooks";
import { type Answer, type Api, ApiError } from "./api.ts";
import { useSession } from "./session.ts";

/** While the controller is away, `value` is the last one that it gave, and `error` says so. */
export interface Live<T> {
  readonly value?: T;
  readonly error?: ApiError;
}

/** How long to rest after an answer. `Infinity` asks no more. */
export type Pace<T> = number | ((value: T) => number);

const RETRY_MS = 2000;
// An answer that is slow to make is asked for less often.
const REST_FACTOR = 4;
const REFRESH_EVENT = "mosa-refresh";

/** Has every view ask again now, as after an action. */
export function refreshAll(): void {
  dispatchEvent(new Event(REFRESH_EVENT));
}

/** A route's answer, kept up to date while the page can be seen. */
export function useLive<T>(path: string | undefined, pace: Pace<T>): Live<T> {
  const { api } = useSession();
  const [state, setState] = useState<Live<T> & { readonly path?: string }>({});
  const latestPace = useRef(pace);
  latestPace.current = pace;

  useEffect(() => {
    if (path === undefined) return undefined;
    const stopping = new AbortController();
    const restAfter = (value: T): number =>
      typeof latestPace.current === "number" ? latestPace.current : latestPace.current(value);
    void follow<T>(api, path, restAfter, stopping.signal, (live) => setState({ ...live, path }));
    return () => stopping.abort();
  }, [api, path]);

  return state.path === path ? state : {};
}

async function follow<T>(
  api: Api,
  path: string,
  restAfter: (value: T) => number,
  signal: AbortSignal,
  show: (live: Live<T>) => void,
): Promise<void> {
  let known: Answer | undefined;
  let live: Live<T> = {};
  while (!signal.aborted) {
    const shown = live;
    const alarm = new Alarm(signal);
    const startedAt = performance.now();
    try {
      const answer = await api.read(path, known);
      if (answer !== known || live.error) live = { value: JSON.parse(answer.text) as T };
      known = answer;
    } catch (thrown) {
      const error =
        thrown instanceof ApiError ? thrown : new ApiError(0, "The controller's answer makes no sense.");
      live = error.isPassing ? { value: live.value, error } : { error };
    }
    if (live !== shown && !signal.aborted) show(live);
    const costMs = Math.min((performance.now() - startedAt) * REST_FACTOR, 10_000);
    if (live.error) await alarm.ringAfter(live.error.isPassing ? RETRY_MS : Infinity);
    else await alarm.ringAfter(Math.max(restAfter(live.value as T), costMs));
  }
}

/** Rings when its time is up and the page can be seen, or early for a refresh, even one from before the wait. */
class Alarm {
  readonly #rung = new AbortController();

  constructor(stopping: AbortSignal) {
    const ring = (): void => this.#rung.abort();
    const { signal } = this.#rung;
    stopping.addEventListener("abort", ring, { signal });
    addEventListener(REFRESH_EVENT, ring, { signal });
    document.addEventListener("visibilitychange", () => document.hidden || ring(), { signal });
  }

  async ringAfter(milliseconds: number): Promise<void> {
    if (this.#rung.signal.aborted) return;
    const timer =
      milliseconds < Infinity
        ? setTimeout(() => document.hidden || this.#rung.abort(), milliseconds)
        : undefined;
    await new Promise((resolve) => this.#rung.signal.addEventListener("abort", resolve));
    clearTimeout(timer);
  }
}
