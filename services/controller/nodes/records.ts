import type { Configuration } from "../../../shared/protocol/nodes/configuration.ts";
import { describeChange, isSameJson } from "../../../shared/protocol/nodes/node-patch.ts";
import { audit } from "../../../shared/store/records/audit.ts";
import { CONFIGURATIONS } from "../../../shared/store/records/nodes.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Row } from "../../../shared/store/table.ts";
import type { Transaction } from "../../../shared/store/transaction.ts";
import { type Caller, requireReach } from "../access/caller.ts";
import { HttpError } from "../http/errors.ts";

/** What it takes to store a change that a node makes to its own configuration. */
export interface NodeWriter {
  readonly store: Store;
  /** Whether a node may change its run list, tags, environment and class parameters. */
  readonly allowNodeEdits: boolean;
}

export type FoundNode = Row<Configuration> & { readonly value: Configuration };

/** The configuration of a node that exists, and that the caller may see. */
export async function findNode(store: Store, caller: Caller, name: string): Promise<FoundNode> {
  const row = await store.read(CONFIGURATIONS, name);
  if (row.value === undefined) throw new HttpError(404, `node '${name}' not found`);
  requireReach(caller, row.value.chef_environment);
  return { ...row, value: row.value };
}

/** Writes and audits a configuration, unless it equals the stored one. Returns what will then be stored. */
export function putConfiguration(
  transaction: Transaction,
  row: Row<Configuration>,
  configuration: Configuration,
  by: string,
  cause?: string,
): Configuration {
  transaction.expect(row);
  const before = row.value;
  if (before && isSameJson(before, configuration)) return before;
  const detail = before && [describeChange(before, configuration), cause].filter(Boolean).join("; ");
  transaction.put(CONFIGURATIONS, row.id, configuration);
  // A move shows in the logs of both environments.
  for (const environment of new Set([
    (before ?? configuration).chef_environment,
    configuration.chef_environment,
  ])) {
    audit(transaction, {
      by,
      action: before ? "node.edit" : "node.create",
      subject: row.id,
      environment,
      detail,
    });
  }
  return configuration;
}

export function auditNode(
  transaction: Transaction,
  caller: Caller,
  action: string,
  { name, chef_environment: environment }: Configuration,
  detail?: string,
): void {
  audit(transaction, { by: caller.name, action, subject: name, environment, detail });
}
