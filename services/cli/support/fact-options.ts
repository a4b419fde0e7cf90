import type { Option } from "commander";
import { setting } from "./options.ts";

/** Sets `define: string[] | undefined`. */
export function defineOption(): Option {
  return setting(
    "-D, --define <class>",
    "add a class to the facts; repeat it, or join several with commas",
  ).argParser((text, earlier: readonly string[] | undefined) => [
    ...(earlier ?? []),
    ...(text.match(/[^,\s]+/g) ?? []),
  ]);
}

/** Sets `factsDir: string | undefined`. */
export function factsDirectoryOption(): Option {
  return setting("--facts-dir <dir>", "where custom facts are (default: /etc/mosa/facts.d)");
}
