// Runs the built CLI once for each line of its input. Starting Node each time would be most of these tests' time.
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const [node, , mosa] = process.argv;
const environment = { ...process.env };
const reply = process.stdout.write.bind(process.stdout);
process.stdout.setMaxListeners(0);

let runs = 0;
for await (const line of createInterface(process.stdin)) {
  const { args, env, umask = 0o022 } = JSON.parse(line);
  process.umask(umask);
  const output = { stdout: "", stderr: "" };
  for (const stream of Object.keys(output))
    process[stream].write = (text) => Boolean((output[stream] += text));
  Object.assign(process, { argv: [node, mosa, ...args], env: { ...environment, ...env }, exitCode: 0 });
  try {
    await import(`${pathToFileURL(mosa).href}?${++runs}`);
  } catch (error) {
    process.exitCode = 1;
    output.stderr += error.stack;
  }
  reply(`${JSON.stringify({ code: process.exitCode, ...output })}\n`);
}
