import type { Text } from "./content.ts";
import type { Step } from "./plan.ts";
import type { Guard } from "./probe.ts";

/** An exec of a catalog, whether or not it will become a step. */
export interface CatalogExec extends Pick<Step, "name" | "command" | "sensitive"> {
  readonly stdin: Text | Uint8Array | undefined;
  readonly guards: readonly Guard[];
  /** The innermost declaration that the policy itself wrote, such as `file['/etc/motd']`. */
  declaration(): string;
}
