import { sha256 } from "../../../shared/protocol/hash.ts";
import type { Host, ExecuteRequest } from "../../../shared/protocol/host.ts";
import type { LedgerNote, LedgerSummary } from "../../../shared/protocol/ledger.ts";
import type { Step } from "../../../shared/protocol/plan.ts";
import { judgeGuard, type Observation } from "../../../shared/protocol/probe.ts";
import type { StepResult } from "../../../shared/protocol/step-result.ts";

const ABSENT = { exists: false, type: "absent" };

/** Files that are equal on many hosts are kept once, so that 10,000 hosts fit in one process. */
export type FilePool = Map<string, [probe: string, observation: Observation]>;

/** A host of plain files, which answers with the same fields as a real one. */
export class MemoryHost implements Host {
  readonly #files = new Map<string, Observation>();
  #ledger: LedgerSummary = { entries: [] };

  constructor(readonly pool: FilePool) {}

  write(path: string, content: string) {
    const hash = sha256(content);
    const owner = { owner: "root", group: "root", uid: 0, gid: 0 };
    const key = `${path} ${hash}`;
    if (!this.pool.has(key)) {
      this.pool.set(key, [
        `file:${path}`,
        { exists: true, type: "file", mode: "0644", ...owner, content: hash },
      ]);
    }
    this.#files.set(...this.pool.get(key)!);
  }

  lock = async () => ({ release() {} });
  pendingRefreshes = () => [];
  ledger = async () => this.#ledger;
  recordedLedger = () => this.#ledger;
  diff = async (steps: readonly Step[]) => steps.map(() => undefined);
  close() {}

  async observe(probes: readonly string[]) {
    return probes.map((probe) => this.#files.get(probe) ?? ABSENT);
  }

  async execute({ steps }: ExecuteRequest) {
    return steps.map((step) => this.#run(step));
  }

  #run({ name, command, stdin, guards = [], changes, ledger }: Step): StepResult {
    const result = { name, exit: 0, output: "", durationMs: 0 };
    if (guards.some((guard) => judgeGuard(guard, this.#files.get(guard.probe) ?? ABSENT) === "forbids")) {
      return { ...result, state: "unchanged" };
    }
    if (command[0] !== "mosa:write" || typeof stdin !== "string") throw new Error(`Cannot simulate ${name}`);
    if (ledger) this.#record(ledger, command[1]!, stdin);
    this.write(command[1]!, stdin);
    return { ...result, state: "changed", changes };
  }

  #record({ thing, policy, holder }: LedgerNote, path: string, content: string) {
    const { entries } = this.#ledger;
    const found = this.#files.get(`file:${path}`);
    const known = entries.find((entry) => entry.thing === thing);
    const entry = {
      thing,
      holders: { [policy]: holder },
      before: known?.before ?? (found ? { type: "file", content: found.content! } : { type: "absent" }),
      left: { type: "file", content: sha256(content), ...(!found && { mode: "0644", uid: 0, gid: 0 }) },
    };
    this.#ledger = { entries: [...entries.filter((each) => each !== known), entry] };
  }
}
