import { useEffect, useRef, useState } from "preact/hooks";
import { type RawResponse, type Api, ApiError } from "./api.ts";
import { useSession } from "./session.ts";

/** While the controller is unreachable, `value` is the last one received, and `error` is set. */
export interface Live<T> {
  readonly value?: T;
  readonly error?: ApiError;
}

/** Milliseconds from a response to the next request. `Infinity` stops polling. */
export type PollInterval<T> = number | ((value: T) => number);

const RETRY_MS = 2000;
// The interval is at least this many times the response time (up to 10 s), so a slow route is polled less often.
const RESPONSE_TIME_FACTOR = 4;
const REFRESH_EVENT = "mosa-refresh";

/** Makes every view poll now, as after an action. */
export function refreshAll(): void {
  dispatchEvent(new Event(REFRESH_EVENT));
}

/** A route's response, polled while the page is visible. */
export function useLive<T>(path: string | undefined, interval: PollInterval<T>): Live<T> {
  const { api } = useSession();
  const [state, setState] = useState<Live<T> & { readonly path?: string }>({});
  const latestInterval = useRef(interval);
  latestInterval.current = interval;

  useEffect(() => {
    if (path === undefined) return undefined;
    const stopping = new AbortController();
    const intervalAfter = (value: T): number =>
      typeof latestInterval.current === "number" ? latestInterval.current : latestInterval.current(value);
    void poll<T>(api, path, intervalAfter, stopping.signal, (live) => setState({ ...live, path }));
    return () => stopping.abort();
  }, [api, path]);

  return state.path === path ? state : {};
}

async function poll<T>(
  api: Api,
  path: string,
  intervalAfter: (value: T) => number,
  signal: AbortSignal,
  show: (live: Live<T>) => void,
): Promise<void> {
  let known: RawResponse | undefined;
  let live: Live<T> = {};
  while (!signal.aborted) {
    const shown = live;
    const timer = new PollTimer(signal);
    const startedAt = performance.now();
    try {
      const response = await api.read(path, known);
      if (response !== known || live.error) live = { value: JSON.parse(response.text) as T };
      known = response;
    } catch (thrown) {
      const error =
        thrown instanceof ApiError ? thrown : new ApiError(0, "The controller's response is not valid JSON.");
      live = error.isTransient ? { value: live.value, error } : { error };
    }
    if (live !== shown && !signal.aborted) show(live);
    const minIntervalMs = Math.min((performance.now() - startedAt) * RESPONSE_TIME_FACTOR, 10_000);
    if (live.error) await timer.wait(live.error.isTransient ? RETRY_MS : Infinity);
    else await timer.wait(Math.max(intervalAfter(live.value as T), minIntervalMs));
  }
}

/** The wait between polls. It lasts while the page is hidden, and a refresh ends it, even one from before `wait`. */
class PollTimer {
  readonly #done = new AbortController();

  constructor(stopping: AbortSignal) {
    const finish = (): void => this.#done.abort();
    const { signal } = this.#done;
    stopping.addEventListener("abort", finish, { signal });
    addEventListener(REFRESH_EVENT, finish, { signal });
    document.addEventListener("visibilitychange", () => document.hidden || finish(), { signal });
  }

  async wait(milliseconds: number): Promise<void> {
    if (this.#done.signal.aborted) return;
    const timer =
      milliseconds < Infinity
        ? setTimeout(() => document.hidden || this.#done.abort(), milliseconds)
        : undefined;
    await new Promise((resolve) => this.#done.signal.addEventListener("abort", resolve));
    clearTimeout(timer);
  }
}
