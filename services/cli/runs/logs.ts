import type { RunView } from "../../../shared/protocol/api/runs.ts";
import { isFinal } from "../../../shared/protocol/run.ts";
import { type Client, path } from "../fleet/client.ts";
import { painterFor, plain, plainLine, printResult } from "../support/output.ts";
import { streamOutput } from "./watch.ts";

/** Prints each step's output under its name, or with `json` a line for each piece. */
export async function printLogs(
  client: Client,
  id: string,
  options: { follow?: boolean; json?: boolean },
): Promise<void> {
  const printer = new OutputPrinter(options.json ?? false);
  let run = await client.get<RunView>(path`/v1/runs/${id}`);
  if (!isFinal(run.state)) {
    await streamOutput(client, id, options.follow ?? false, (step, text) => printer.print(step, text));
    run = await client.poll<RunView>(path`/v1/runs/${id}`);
  }
  // Live output expires, and is lost while an agent is disconnected; the steps' results keep theirs.
  for (const { name, output } of run.steps)
    if (output !== "" && !printer.hasPrinted(name)) printer.print(name, output);
  printer.endLine();
}

class OutputPrinter {
  readonly #paint = painterFor(process.stdout);
  readonly #steps = new Set<string>();
  #current: string | undefined;
  #isMidLine = false;

  constructor(private readonly json: boolean) {}

  hasPrinted(step: string): boolean {
    return this.#steps.has(step);
  }

  print(step: string, text: string): void {
    this.#steps.add(step);
    if (this.json) return printResult(plain(JSON.stringify({ step, text })));
    if (step !== this.#current) {
      this.endLine();
      printResult(this.#paint("bold", `==> ${plainLine(step)}`));
      this.#current = step;
    }
    process.stdout.write(plain(text.replace(/\r\n?/g, "\n")));
    this.#isMidLine = !/[\r\n]$/.test(text);
  }

  endLine(): void {
    if (this.#isMidLine) printResult("");
    this.#isMidLine = false;
  }
}
