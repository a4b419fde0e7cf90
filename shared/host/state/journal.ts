import {
  appendFileSync,
  closeSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  rmSync,
  type Stats,
  statSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { type Hash, sha256 } from "../../protocol/hash.ts";
import type { StepResult } from "../../protocol/step-result.ts";
import { explained, ifExists, isMissing } from "../files/errors.ts";
import { syncPath } from "../files/sync-group.ts";

const KEPT_RUNS = 200;
const KEPT_BYTES = 256 * 1024 * 1024;

/** Begins a journal whose run kept the record of sensitive content. Every release skips it, since it is no entry. */
const RECORDED = "sensitive content is recorded";

/** Steps that are about to start. */
export interface StartEntry {
  readonly begin: readonly string[];
  readonly plan: Hash;
  readonly boot: string;
  /** In milliseconds since 1970. */
  readonly at: number;
}

type Entry = StartEntry | { readonly end: StepResult };

/** What one run has started and finished on this host: a file of JSON lines that only grows. */
export class Journal {
  private readonly path: string;
  private readonly starts = new Map<string, StartEntry>();
  private readonly results = new Map<string, StepResult>();
  /** Whether the file's directory entry is known to be on disk. */
  private isDirectorySynced: boolean;

  constructor(directory: string, run: string) {
    this.path = join(directory, `${sha256(run).slice(0, 32)}.jsonl`);
    for (const entry of readEntries(this.path)) this.index(entry);
    this.isDirectorySynced = this.starts.size > 0;
  }

  startOf(step: string): StartEntry | undefined {
    return this.starts.get(step);
  }

  resultOf(step: string): StepResult | undefined {
    return this.results.get(step);
  }

  /** On disk when it returns. If it throws, the steps must not start. */
  async begin(start: StartEntry): Promise<void> {
    try {
      this.append([start]);
      await syncPath(this.path);
      if (!this.isDirectorySynced) await syncPath(dirname(this.path));
      this.isDirectorySynced = true;
    } catch (error) {
      throw explained(error, `write the journal in ${dirname(this.path)}`);
    }
  }

  /** A result that is lost, to a full disk or a power cut, makes its step `interrupted` if it is asked for again. */
  end(results: readonly StepResult[]): void {
    try {
      if (results.length > 0) this.append(results.map((end) => ({ end })));
    } catch {
      // The result is still reported.
    }
  }

  async flush(): Promise<void> {
    await syncPath(this.path).catch(() => {});
  }

  private append(entries: readonly Entry[]): void {
    // The line break comes first, to set these apart from a line that a crash cut short.
    const lines = entries.map((entry) => `\n${JSON.stringify(entry)}`).join("");
    const isNew = this.starts.size === 0 && this.results.size === 0;
    appendFileSync(this.path, isNew ? RECORDED + lines : lines, { mode: 0o600 });
    for (const entry of entries) this.index(entry);
  }

  private index(entry: Entry): void {
    if ("end" in entry) this.results.set(entry.end.name, entry.end);
    else for (const step of entry.begin) this.starts.set(step, entry);
  }
}

/** A journal of some run, for reading. */
export interface StoredJournal {
  readonly name: string;
  isRecorded(): boolean;
  /** In the order in which they began. */
  begunSteps(): Map<string, StepResult | undefined>;
}

/** Oldest first, and whether even older ones may have been deleted. */
export function storedJournals(directory: string): { journals: StoredJournal[]; mayBePruned: boolean } {
  const files = newestFirst(directory);
  const bytes = files.reduce((sum, { stats }) => sum + stats.size, 0);
  const journals = files.toReversed().map(({ name, path }) => ({
    name,
    isRecorded: () => startOf(path, RECORDED.length) === RECORDED,
    begunSteps: () => begunSteps(readEntries(path)),
  }));
  return { journals, mayBePruned: files.length >= KEPT_RUNS || bytes > KEPT_BYTES / 2 };
}

/** Deletes the oldest runs beyond the limits. The newest stays, whatever its size. */
export function pruneJournals(directory: string): void {
  let bytes = 0;
  for (const [index, { path, stats }] of newestFirst(directory).entries()) {
    bytes += stats.size;
    if (index >= KEPT_RUNS || (index > 0 && bytes > KEPT_BYTES)) rmSync(path, { force: true });
  }
}

function newestFirst(directory: string): { name: string; path: string; stats: Stats }[] {
  return (ifExists(() => readdirSync(directory)) ?? [])
    .map((name) => ({ name, path: join(directory, name), stats: statSync(join(directory, name)) }))
    .sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs);
}

function startOf(path: string, length: number): string {
  const descriptor = openSync(path, "r");
  try {
    const buffer = Buffer.alloc(length);
    return buffer.toString("utf8", 0, readSync(descriptor, buffer));
  } finally {
    closeSync(descriptor);
  }
}

function begunSteps(entries: readonly Entry[]): Map<string, StepResult | undefined> {
  const steps = new Map<string, StepResult | undefined>();
  for (const entry of entries) {
    if (!("end" in entry)) for (const step of entry.begin) steps.set(step, undefined);
    else if (steps.has(entry.end.name)) steps.set(entry.end.name, entry.end);
  }
  return steps;
}

function readEntries(path: string): Entry[] {
  try {
    return readFileSync(path, "utf8").split("\n").flatMap(parseEntry);
  } catch (error) {
    if (isMissing(error)) return [];
    throw explained(error, `read the journal ${path}`);
  }
}

function parseEntry(line: string): Entry[] {
  try {
    return line.startsWith("{") ? [JSON.parse(line) as Entry] : [];
  } catch {
    return [];
  }
}
