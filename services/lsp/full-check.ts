import { once } from "node:events";
import { Worker } from "node:worker_threads";
import type { Diagnostic } from "../../shared/protocol/diagnostic.ts";
import type { Files } from "../../shared/protocol/policy/policy.ts";

/** Every file of the policy, with its bytes if they have changed. */
export type FileChanges = readonly (readonly [path: string, bytes: Uint8Array | undefined])[];

const PAUSE_MS = 300;

export interface FullCheckListener {
  checked(files: Files, diagnostics: readonly Diagnostic[]): void;
  failed(error: unknown): void;
}

/** Runs `mosa check` when typing pauses, on a thread of its own, so that no evaluation delays an answer. */
export class FullCheck {
  readonly #listener: FullCheckListener;
  #timer: NodeJS.Timeout | undefined;
  #thread: Worker | undefined;
  #sent: Files = new Map();
  #due: Files | undefined;
  #isRunning = false;

  constructor(listener: FullCheckListener) {
    this.#listener = listener;
  }

  /** Takes the place of any request that has not started. */
  request(files: Files): void {
    this.cancel();
    this.#timer = setTimeout(() => {
      this.#due = files;
      if (!this.#isRunning) void this.#run();
    }, PAUSE_MS);
  }

  cancel(): void {
    clearTimeout(this.#timer);
    this.#due = undefined;
  }

  close(): void {
    this.cancel();
    void this.#thread?.terminate();
  }

  async #run(): Promise<void> {
    this.#isRunning = true;
    while (this.#due !== undefined) {
      const files = this.#due;
      this.#due = undefined;
      try {
        this.#listener.checked(files, await this.#check(files));
      } catch (error) {
        this.#thread = undefined;
        this.#sent = new Map();
        this.#listener.failed(error);
      }
    }
    this.#isRunning = false;
  }

  async #check(files: Files): Promise<readonly Diagnostic[]> {
    const thread = (this.#thread ??= new Worker(new URL("check-thread.js", import.meta.url)));
    const changes: FileChanges = [...files].map(([path, bytes]) => [
      path,
      this.#sent.get(path) === bytes ? undefined : bytes,
    ]);
    this.#sent = files;
    thread.postMessage(changes);
    const [diagnostics] = (await once(thread, "message")) as [Diagnostic[]];
    return diagnostics;
  }
}
