import { UserError } from "../../../protocol/errors.ts";
import { isJsonObject, type Json } from "../../../protocol/json.ts";
import { defineProbe } from "../../descriptors/probe.ts";
import type { TypeDescriptor } from "../../descriptors/type.ts";
import type { GuardCommand } from "./guard-shells.ts";

/** The evaluator implements `exec` itself, so it has no manifest. Its guard commands are probes of this kind. */
export const exec: TypeDescriptor = {
  probes: [
    defineProbe({
      kind: "command",
      subject: guardCommand,
      fields: ["succeeds"],
      load: async () => (await import("./guard-shells.ts")).observeCommand,
    }),
  ],
};

/** A command alone, or in a map with its settings, which are checked when it starts. */
function guardCommand(subject: Json | undefined): GuardCommand {
  const spec = isJsonObject(subject) ? subject : { command: subject };
  const words: unknown[] = [spec.command].flat();
  if (words.length > 0 && words.every((word) => typeof word === "string")) return spec as GuardCommand;
  throw new UserError("the subject of a command probe is a string or a list of strings");
}
