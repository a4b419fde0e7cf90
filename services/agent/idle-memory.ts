import { SECOND } from "../../shared/protocol/duration.ts";
import type { RunListener } from "./dispatcher.ts";

/** Node 20 shrinks its heap only if little was allocated since the last collection, so it takes two. */
const COLLECT_AFTER_MS = [3 * SECOND, 10 * SECOND];

/** Returns a run's memory to the system once the agent is idle. Left alone, V8 keeps some 30 MB for a next burst. */
export function trimMemoryWhenIdle(): RunListener {
  let timers: NodeJS.Timeout[] = [];
  function cancel(): void {
    for (const timer of timers) clearTimeout(timer);
  }
  return {
    began: cancel,
    replied() {},
    ended() {
      cancel();
      timers = COLLECT_AFTER_MS.map((delay) => setTimeout(() => void collectGarbage(), delay).unref());
    },
  };
}

async function collectGarbage(): Promise<void> {
  const [{ setFlagsFromString }, { runInNewContext }] = await Promise.all([
    import("node:v8"),
    import("node:vm"),
  ]);
  setFlagsFromString("--expose-gc");
  const collect = runInNewContext("globalThis.gc") as ((options?: object) => void) | undefined;
  collect?.({ type: "major", execution: "sync", flavor: "last-resort" });
}
