import type { ProbeContext } from "../stdlib/descriptors/probe.ts";

/** What the reads of one moment share. */
export class ProbeScope implements ProbeContext {
  private readonly reads = new Map<unknown, unknown>();
  private readonly cleanUps: (() => void)[] = [];

  constructor(readonly signal: AbortSignal | undefined) {}

  once<T>(read: (context: ProbeContext) => T): T {
    if (!this.reads.has(read)) this.reads.set(read, read(this));
    return this.reads.get(read) as T;
  }

  defer(cleanUp: () => void): void {
    this.cleanUps.push(cleanUp);
  }

  close(): void {
    for (const cleanUp of this.cleanUps) cleanUp();
  }
}

/** Calls `read` with a scope of its own. */
export async function inProbeScope<T>(
  read: (context: ProbeContext) => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  const scope = new ProbeScope(signal);
  try {
    return await read(scope);
  } finally {
    scope.close();
  }
}
