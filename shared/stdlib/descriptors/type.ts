import type { BuiltinDescriptor } from "./builtin.ts";
import type { ProbeDescriptor } from "./probe.ts";
import type { ThingKind } from "./thing.ts";

/**
 * What one folder of `types` adds to Mosa. The pipeline and the controller load it too, so it reaches code that
 * does I/O only through `import()`.
 */
export interface TypeDescriptor {
  /** The text of each manifest, by its file name. Both are part of every revision's id. */
  readonly manifests?: Readonly<Record<string, string>>;
  readonly probes?: readonly ProbeDescriptor[];
  readonly builtins?: readonly BuiltinDescriptor[];
  /** What the ledger records of its changes. */
  readonly things?: readonly ThingKind[];
}
