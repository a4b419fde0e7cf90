import { DEFAULT_PAGE_SIZE, type Page } from "../../../shared/protocol/api/common.ts";
import type { PolicyFile } from "../../../shared/protocol/api/revisions.ts";
import { ownValue } from "../../../shared/protocol/json.ts";
import { MIB } from "../../../shared/protocol/limits.ts";
import type { ContentStore } from "../../../shared/store/content.ts";
import { readPolicyFile, type Revision } from "../../../shared/store/records/revisions.ts";

/** A page ends with the file that takes it past this size. */
const PAGE_BYTES = 8 * MIB;
const READ_AT_ONCE = 50;

/** A revision's files by path, without those that are the same in `other`. */
export async function listFiles(
  content: ContentStore,
  { files }: Revision,
  other: Revision | undefined,
  { limit = DEFAULT_PAGE_SIZE, cursor = "" }: { readonly limit?: number; readonly cursor?: string },
): Promise<Page<PolicyFile>> {
  const rest = Object.entries(files)
    .filter(([path, hash]) => path > cursor && hash !== ownValue(other?.files ?? {}, path))
    .sort(([a], [b]) => (a < b ? -1 : 1));
  const items: PolicyFile[] = [];
  let bytes = 0;
  const wanted = rest.slice(0, limit);
  while (items.length < wanted.length && bytes < PAGE_BYTES) {
    const next = wanted.slice(items.length, items.length + READ_AT_ONCE);
    const read = await Promise.all(
      next.map(async ([path, hash]) => ({ path, file: await readPolicyFile(content, hash) })),
    );
    for (const { path, file } of read) {
      if (bytes >= PAGE_BYTES) break;
      bytes += file.length;
      items.push({ path, base64: file.toString("base64") });
    }
  }
  return { items, next: items.length < rest.length ? (items.at(-1)?.path ?? null) : null };
}
