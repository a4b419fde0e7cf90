import { UserError } from "../../protocol/errors.ts";
import type { BuiltinCall, ChildOptions } from "../builtins/builtin.ts";
import { capture, type CaptureOptions } from "../process/capture.ts";

/** Runs a program as part of a step, which fails if the program does. */
export async function mustRun(
  call: BuiltinCall,
  command: readonly string[],
  options?: ChildOptions,
): Promise<void> {
  const exit = await call.run(command, options);
  if (exit !== 0) throw new UserError(`${command[0]} exited with ${exit}`);
}

/** What a program answers. Any other exit status than those accepted is an error. */
export async function answerOf(
  command: readonly string[],
  { accepted = [0], ...options }: CaptureOptions & { readonly accepted?: readonly number[] | undefined } = {},
): Promise<string> {
  const { exit, stdout, stderr } = await capture(command, options);
  if (accepted.includes(exit)) return stdout;
  throw new UserError(`${command[0]} exited with ${exit}: ${stderr.trim().slice(-500)}`);
}
