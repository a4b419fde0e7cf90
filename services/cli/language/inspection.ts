import { type Inspection, openInspector } from "../../../shared/pipeline/inspect.ts";
import { accept } from "../local/accept.ts";
import { type HostSession, openSession, type SessionOptions } from "../local/session.ts";

/** Resolves a policy for this host, and calls `use` with the result before the host is closed. */
export async function withInspection<T>(
  directory: string,
  options: SessionOptions,
  use: (inspection: Inspection, session: HostSession) => T | Promise<T>,
): Promise<T> {
  const session = await openSession(directory, options);
  try {
    const inspector = accept(await openInspector(session.policy));
    return await use(accept(session.resolve(inspector)), session);
  } finally {
    session.host.close();
  }
}
