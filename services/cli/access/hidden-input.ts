import { createInterface } from "node:readline/promises";
import { Writable } from "node:stream";
import { UserError } from "../../../shared/protocol/errors.ts";

/** All of stdin; on a terminal, one line that is not echoed. It stops reading once past `maxBytes`. */
export async function readHiddenInput(prompt: string, maxBytes: number): Promise<Buffer> {
  if (process.stdin.isTTY) return Buffer.from(await askWithoutEcho(prompt));
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    if ((length += chunk.length) > maxBytes) break;
  }
  return Buffer.concat(chunks);
}

async function askWithoutEcho(prompt: string): Promise<string> {
  const discard = new Writable({ write: (_chunk, _encoding, done) => done() });
  const terminal = createInterface({ input: process.stdin, output: discard, terminal: true });
  process.stderr.write(`${prompt}: `);
  const lines: string[] = [];
  // The lines of a paste arrive together, before the terminal is closed.
  terminal.on("line", (line) => lines.push(line) === 1 && setTimeout(() => terminal.close(), 50));
  await new Promise((resolve) => terminal.once("close", resolve));
  process.stderr.write("\n");
  if (lines.length > 1) throw new UserError("That is more than one line. Redirect it from a file, with <.");
  if (lines[0] === undefined) throw new UserError("Nothing was entered.");
  return lines[0];
}
