import { SECOND } from "../../../shared/protocol/duration.ts";
import { outputLine } from "../render/results.ts";
import { painterFor, plainLine, printProgress } from "../support/output.ts";

/** A step that ends sooner than this after its first output has it shown with its result instead. */
const SHOW_AFTER_MS = SECOND;
const MAX_LINE = 4096;

interface Stream {
  readonly timer: NodeJS.Timeout;
  buffered: string;
  live: boolean;
}

/** Shows on stderr what long steps print, line by line, under their names. */
export class LiveOutputPrinter {
  private readonly streams = new Map<string, Stream>();
  private readonly paint = painterFor(process.stderr);
  private lastStep: string | undefined;

  write(step: string, text: string): void {
    const stream = this.streams.get(step) ?? this.open(step);
    stream.buffered += text;
    if (stream.live) this.flush(step, stream);
  }

  /** Says whether the step's output was shown. */
  end(step: string): boolean {
    const stream = this.streams.get(step);
    if (stream === undefined) return false;
    clearTimeout(stream.timer);
    this.streams.delete(step);
    if (stream.live && stream.buffered !== "") this.show(step, [stream.buffered]);
    return stream.live;
  }

  private open(step: string): Stream {
    const timer = setTimeout(() => {
      stream.live = true;
      this.flush(step, stream);
    }, SHOW_AFTER_MS).unref();
    const stream: Stream = { timer, buffered: "", live: false };
    this.streams.set(step, stream);
    return stream;
  }

  private flush(step: string, stream: Stream): void {
    const lines = stream.buffered.split("\n");
    stream.buffered = (lines.at(-1) ?? "").length > MAX_LINE ? "" : (lines.pop() ?? "");
    if (lines.length > 0) this.show(step, lines);
  }

  private show(step: string, lines: readonly string[]): void {
    if (step !== this.lastStep) printProgress(this.paint("dim", `… ${plainLine(step)}`));
    this.lastStep = step;
    printProgress(lines.map((line) => `    ${this.paint("dim", "│")} ${outputLine(line)}`).join("\n"));
  }
}
