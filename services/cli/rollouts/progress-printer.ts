import type {
  RolloutProgressEvent,
  RolloutProgress,
  RolloutSummary,
} from "../../../shared/protocol/api/rollouts.ts";
import { SECOND } from "../../../shared/protocol/duration.ts";
import { counted } from "../../../shared/protocol/wording.ts";
import { painterFor, plainLine, printProgress } from "../support/output.ts";
import { colourOfNode, describeCounts, paintState, hasSucceeded } from "./render.ts";

/** In a larger rollout only the nodes that do not succeed get a line. */
const MAX_LISTED_NODES = 100;
const COUNTS_EVERY_MS = 10 * SECOND;
const ERASE_LINE = "\r\u001b[K";

/** Live progress on stderr: a line for each event, and the counts, which a terminal redraws in place. */
export class ProgressPrinter {
  readonly #paint = painterFor(process.stderr);
  readonly #redraws = process.stderr.isTTY && process.env.TERM !== "dumb";
  #countedAt = performance.now();

  show({ rollout, events }: RolloutProgress): void {
    for (const event of events) {
      const line = this.#lineFor(event, rollout);
      if (line !== undefined) this.print(line);
    }
    const counts = `  ${describeCounts(rollout)}${isWaitingForAbsent(rollout) && events.length === 0 ? "; waiting for absent nodes" : ""}`;
    if (this.#redraws) {
      const fitted = counts.slice(0, (process.stderr.columns || 80) - 1);
      process.stderr.write(ERASE_LINE + (rollout.settled ? "" : this.#paint("dim", fitted)));
    } else if (!rollout.settled && performance.now() - this.#countedAt > COUNTS_EVERY_MS) {
      this.print(counts);
      this.#countedAt = performance.now();
    }
  }

  print(line: string): void {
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
        if (hasSucceeded(node) && counts.total > MAX_LISTED_NODES) return undefined;
        const reason = node.reason === null || hasSucceeded(node) ? "" : `. ${plainLine(node.reason)}`;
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
