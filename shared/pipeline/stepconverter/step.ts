import type { Content } from "../../protocol/content.ts";
import type { Hash } from "../../protocol/hash.ts";
import type { Step } from "../../protocol/plan.ts";
import { type Difference, differences } from "../../protocol/probe.ts";
import type { Snapshot } from "../../protocol/snapshot.ts";
import type { Pruning } from "../pruning/pruning.ts";
import type { Remaining } from "../reducer/reduce.ts";
import { type Declaration, type Exec, nameOf, originOf } from "../resolver/declaration.ts";
import type { ResolvedPolicy } from "../resolver/resolve.ts";
import { utf8Text } from "../resolver/values/text.ts";

/** Content longer than this is sent as a blob, and the step holds its hash. */
const INLINE_LENGTH = 4096;

/** Turns execs into steps, and collects the content that they refer to by hash. */
export class StepBuilder {
  readonly blobs = new Map<Hash, Uint8Array>();
  readonly #snapshot: Snapshot;
  readonly #resolved: ResolvedPolicy;
  readonly #pruning: Pruning | undefined;

  constructor(snapshot: Snapshot, resolved: ResolvedPolicy, pruning?: Pruning) {
    this.#pruning = pruning;
    this.#snapshot = snapshot;
    this.#resolved = resolved;
  }

  build(declaration: Declaration, exec: Exec, { when, refreshes }: Remaining): Step {
    const { command, stdin, guards, verify, refreshOnly, options } = exec;
    const changes = this.#changes(exec);
    return {
      name: nameOf(declaration),
      when,
      origin: originOf(declaration),
      ...(changes.length > 0 && { changes }),
      ...(guards.some(({ probe }) => !this.#snapshot.observations.has(probe)) && { unobserved: true }),
      command,
      ...(stdin !== undefined && { stdin: this.#content(stdin) }),
      ...options,
      ...(guards.length > 0 && { guards }),
      ...(verify && this.#resolved.edition.verifiedSteps && { verify }),
      ...(refreshOnly && { refreshOnly: true }),
      ...this.#pruning?.annotate(declaration, exec),
      ...(refreshes.length > 0 && { refreshes: refreshes.map(nameOf) }),
    };
  }

  /** The fields that differ from what the guards expect. Probes that answer only yes or no are left out. */
  #changes({ guards }: Exec): Difference[] {
    return guards.flatMap(({ probe, expected, mode }) => {
      const observation = this.#snapshot.observations.get(probe);
      if (mode === "onlyif" || observation === undefined || "error" in observation) return [];
      return /^(?:command|sealed)[:=]/.test(probe) ? [] : differences(expected, observation);
    });
  }

  #content(stdin: NonNullable<Exec["stdin"]>): Content {
    if (typeof stdin !== "string" && !(stdin instanceof Uint8Array)) return stdin;
    const text =
      stdin.length > INLINE_LENGTH ? undefined : typeof stdin === "string" ? stdin : utf8Text(stdin);
    if (text !== undefined && !text.includes("\0")) return text;
    const hash = this.#resolved.hashes.of(stdin);
    const bytes = this.blobs.get(hash) ?? (typeof stdin === "string" ? Buffer.from(stdin) : stdin);
    this.blobs.set(hash, bytes);
    return { $blob: hash, size: bytes.length };
  }
}
