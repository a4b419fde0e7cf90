import type { AuditQuery, AuditView } from "../../../shared/protocol/api/access.ts";
import { DEFAULT_PAGE_SIZE, type Page, timestamp } from "../../../shared/protocol/api/common.ts";
import { matchesGlob } from "../../../shared/protocol/glob.ts";
import type { AuditEntry, AuditLog, StoredAuditEntry } from "../../../shared/store/records/audit.ts";
import { type Caller, grants } from "./caller.ts";

const BATCH = 1000;

// A filter that matches little gives a short page and a cursor, and not a long wait.
const MAX_SCANNED = 10 * BATCH;

export async function listAudit(
  auditLog: AuditLog,
  caller: Caller,
  query: AuditQuery,
  now: number,
): Promise<Page<AuditView>> {
  const { limit = DEFAULT_PAGE_SIZE, sinceMs = Infinity } = query;
  const from = Math.max(0, now - sinceMs);
  const items: AuditView[] = [];
  let cursor = query.cursor;
  for (let scanned = 0; scanned < MAX_SCANNED; scanned += BATCH) {
    const entries = await auditLog.read(from, cursor, BATCH);
    for (const entry of entries) {
      if (maySee(caller, entry) && matches(query, entry)) {
        if (items.length === limit) return { items, next: cursor ?? null };
        items.push(view(entry));
      }
      cursor = entry.id;
    }
    if (entries.length < BATCH) return { items, next: null };
  }
  return { items, next: cursor ?? null };
}

/** An entry without an environment is shown only to callers who reach all environments. */
function maySee(caller: Caller, { action, environment }: AuditEntry): boolean {
  if (action.startsWith("token.") && !grants(caller, "admin")) return false;
  return caller.environments?.some((reached) => reached === environment) ?? true;
}

function matches(
  { by = "*", action = "*", subject = "*", environment }: AuditQuery,
  entry: AuditEntry,
): boolean {
  return (
    matchesGlob(by, entry.by) &&
    (matchesGlob(action, entry.action) || entry.action.startsWith(`${action}.`)) &&
    matchesGlob(subject, entry.subject) &&
    (environment ?? entry.environment) === entry.environment
  );
}

function view({ id, at, by, action, subject, environment, detail, commit }: StoredAuditEntry): AuditView {
  return {
    id,
    at: timestamp(at),
    by,
    action,
    subject,
    environment: environment ?? null,
    detail: detail ?? null,
    commit: commit ?? null,
  };
}
