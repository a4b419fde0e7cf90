import type { Log } from "../../shared/support/log.ts";
import type { RunListener } from "./dispatcher.ts";

export function logRuns(log: Log): RunListener {
  return {
    replied({ run }, reply) {
      if (reply.type === "faulted") log.error({ run }, reply.reason);
      if (reply.type !== "reported") return;
      for (const { name, state, reason } of reply.results) {
        if (state !== "unchanged")
          log[state === "changed" ? "info" : "warn"]({ run, step: name, reason }, `step ${state}`);
      }
    },
    ended(run, state) {
      log[state === "unchanged" ? "debug" : "info"]({ run, state }, "run ended");
    },
  };
}
