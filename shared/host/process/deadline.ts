import { once } from "node:events";

/** Limits a delay to about 25 days. Node fires a timer with a longer one at once. */
export function timerLength(milliseconds: number): number {
  return Math.min(Math.max(0, milliseconds), 2 ** 31 - 1);
}

/** A signal that aborts after a time, or as soon as another does. */
export class Deadline {
  private readonly controller = new AbortController();
  private readonly timer: NodeJS.Timeout;
  readonly signal = this.controller.signal;

  private readonly expire = (): void => {
    this.cancel();
    this.controller.abort();
  };

  constructor(
    milliseconds: number,
    private readonly outer: AbortSignal,
  ) {
    this.timer = setTimeout(this.expire, timerLength(milliseconds));
    outer.addEventListener("abort", this.expire);
    if (outer.aborted) this.expire();
  }

  async passed(): Promise<void> {
    if (!this.signal.aborted) await once(this.signal, "abort");
  }

  cancel(): void {
    clearTimeout(this.timer);
    this.outer.removeEventListener("abort", this.expire);
  }
}
