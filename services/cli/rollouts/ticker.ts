import type {
  RolloutProgressEvent,
  RolloutProgress,
  RolloutSummary,
} from "../../../shared/protocol/api/rollouts.ts";
import { SECOND } from "../../../shared/protocol/duration.ts";
import { counted, painterFor, plainLine, printProgress } from "../support/output.ts";
import { colourOfNode, describeCounts, paintState, wentWell } from "./render.ts";

/** In a larger rollout only the nodes that have trouble get a line. */
const EVERY_NODE_UP_TO = 100;
const COUNTS_EVERY_MS = 10 * SECOND;
const ERASE_LINE = "\r\u001b[K";

/** Live progress on stderr: a line for each event, and the counts, which a terminal redraws in place. */
export class Ticker {
  readonly #paint = painterFor(process.stderr);
  readonly #redraws = process.stderr.isTTY && process.env.TERM !== "dumb";
  #countedAt = performance.now();

  show({ rollout, events }: RolloutProgress): void {
    for (const event of events) {
      const line = this.#lineFor(event, rollout);
      if (line !== undefined) this.say(line);
    }
    const counts = `  ${describeCounts(rollout)}${isWaitingForAbsent(rollout) && events.length === 0 ? "; waiting for absent nodes" : ""}`;
    if (this.#redraws) {
      const fitted = counts.slice(0, (process.stderr.columns || 80) - 1);
      process.stderr.write(ERASE_LINE + (rollout.settled ? "" : this.#paint("dim", fitted)));
    } else if (!rollout.settled && performance.now() - this.#countedAt > COUNTS_EVERY_MS) {
      this.say(counts);
      this.#countedAt = performance.now();
    }
  }

  say(line: string): void {
    printProgress(this.#redraws ? ERASE_LINE + line : line);
  }

  #lineFor(event: RolloutProgressEvent, { counts }: RolloutSummary): string | undefined {
    const paint = this.#paint;
    switch (event.type) {
      case "wave":
        return paint(
          "bold",
          `Wave ${event.wave.number} (${event.wave.kind}): ${counted(event.wave.size, "node")}`,
        );
      case "node": {
        const { node } = event;
        if (wentWell(node) && counts.total > EVERY_NODE_UP_TO) return undefined;
        const reason = node.reason === null || wentWell(node) ? "" : `. ${plainLine(node.reason)}`;
        return `  ${node.name}: ${paint(colourOfNode(node), node.state)}${reason}`;
      }
      case "state":
        if (event.state === "running")
          return event.reason === null ? undefined : paint("yellow", "Rolling back.");
        if (event.state !== "halted" && event.state !== "paused") return undefined;
        return `The rollout is ${paintState(event.state, paint)}.`;
    }
  }
}

function isWaitingForAbsent({ state, rollback, counts }: RolloutSummary): boolean {
  return state === "running" && !rollback && counts.active === 0;
}
