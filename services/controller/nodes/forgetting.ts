import type { ForgetBody, Forgotten } from "../../../shared/protocol/api/nodes.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import type { Forgetting } from "../../../shared/protocol/ledger.ts";
import { describeLeftBehind, forgetting, namedLeftBehind } from "../../../shared/protocol/left-behind.ts";
import { kindOf } from "../../../shared/protocol/run-kinds.ts";
import { nameList } from "../../../shared/protocol/wording.ts";
import type { ContentStore } from "../../../shared/store/content.ts";
import type { LiveRuns } from "../../../shared/store/live-runs.ts";
import { BLANK_NODE, type NodeRecord, NODES } from "../../../shared/store/records/nodes.ts";
import { putPart, readPart } from "../../../shared/store/records/parts.ts";
import { putLeftBehind, readLeftBehind } from "../../../shared/store/records/pruning.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Transaction } from "../../../shared/store/transaction.ts";
import type { Caller } from "../access/caller.ts";
import { HttpError } from "../http/errors.ts";
import { auditNode, findNode } from "./records.ts";

export interface ForgettingStores {
  readonly store: Store;
  readonly content: ContentStore;
  readonly liveRuns: Pick<LiveRuns, "read">;
}

const MAX_DETAIL_LENGTH = 500;

/** Every run that starts from now on counts these things as forgotten, and the first to apply tells the agent. */
export function forgetOnNode(
  { store, content, liveRuns }: ForgettingStores,
  caller: Caller,
  name: string,
  { things, all }: ForgetBody,
): Promise<Forgotten> {
  if ((things === undefined) === (all === undefined))
    throw new UserError("Name what to forget, or forget all, but not both.");
  return store.update(async (transaction) => {
    const [node, row] = await Promise.all([findNode(store, caller, name), store.read(NODES, name)]);
    const record = row.value ?? BLANK_NODE;
    await requireNoEvaluation(liveRuns, transaction, name, record);
    const [listed, unsent] = await Promise.all([
      readLeftBehind(content, name, record.leftBehind?.part),
      record.forgotten === undefined ? [] : readPart<Forgetting[]>(content, name, record.forgotten),
    ]);
    const chosen = new Set(things === undefined ? listed : namedLeftBehind(listed, things));
    const [forgotten, leftBehind] = [[...chosen], listed.filter((each) => !chosen.has(each))];
    transaction.expect(node).replace(row, {
      ...record,
      leftBehind: putLeftBehind(content, transaction, name, leftBehind),
      forgotten: putPart(content, transaction, name, [...unsent, ...forgetting(forgotten, all ?? false)]),
    });
    const detail = `${all ? "all: " : ""}${nameList(forgotten.map(describeLeftBehind)) || "nothing"}`;
    auditNode(transaction, caller, "node.forget", node.value, detail.slice(0, MAX_DETAIL_LENGTH));
    return { forgotten, leftBehind };
  });
}

/** A run that has started has its inputs, and might remove what is being forgotten. */
async function requireNoEvaluation(
  liveRuns: ForgettingStores["liveRuns"],
  transaction: Transaction,
  name: string,
  { queue: [first] }: NodeRecord,
): Promise<void> {
  if (first === undefined) return;
  const row = await liveRuns.read(first);
  if (row.value?.startedAt !== undefined && kindOf(row.value).evaluatesPolicy) {
    throw new HttpError(
      409,
      `Run ${first} is under way on ${name}, so nothing was forgotten. Try again when it has ended.`,
    );
  }
  transaction.expect(row);
}
