import type { Hello } from "../../../shared/protocol/api/agent-messages.ts";
import { capabilitiesOf, keepsLedger } from "../../../shared/protocol/capabilities.ts";
import type { Hash } from "../../../shared/protocol/hash.ts";
import { BLANK_NODE, ENROLMENTS, NODES } from "../../../shared/store/records/nodes.ts";
import { putPart } from "../../../shared/store/records/parts.ts";
import { CONNECTIONS } from "../../../shared/store/records/presence.ts";
import { putFacts } from "../../../shared/store/records/snapshots.ts";
import { markForRetention } from "../../../shared/store/retention.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { AgentDependencies } from "./dependencies.ts";
import { STORAGE_REFUSAL } from "./flood-control.ts";
import { ProtocolError } from "./messages.ts";

/** Where a socket came from, and the credential that opened it. */
export interface SocketOrigin {
  readonly address: string;
  readonly credentialHash: Hash | undefined;
}

export type AcceptedHello = Hello & SocketOrigin;

/** Makes this the node's connection, and stores what its hello reports. False if the node has been revoked meanwhile. */
export function recordConnect(
  { store, content, floodControl, controllerId }: AgentDependencies,
  name: string,
  id: string,
  hello: AcceptedHello,
): Promise<boolean> {
  return store.update(async (transaction) => {
    const [enrolment, row] = await Promise.all([store.read(ENROLMENTS, name), store.read(NODES, name)]);
    if (enrolment.value === undefined || enrolment.value.credentialHash !== hello.credentialHash)
      return false;
    const node = row.value ?? BLANK_NODE;
    const now = store.now();
    const facts = putFacts(
      content,
      transaction,
      name,
      { facts: hello.facts, owed: hello.owed },
      node.snapshot,
    );
    const capabilities =
      hello.capabilities &&
      putPart(content, transaction, name, capabilitiesOf(hello), node.snapshot?.capabilities);
    const ledger = keepsLedger(capabilitiesOf(hello))
      ? (node.snapshot?.ledger ?? (hello.ledger && putPart(content, transaction, name, hello.ledger)))
      : undefined;
    if (!floodControl.mayStore(name, transaction.bytes)) throw new ProtocolError(STORAGE_REFUSAL);
    const nothing = (): string => putPart(content, transaction, name, []);
    const observed = node.snapshot ?? { takenAt: now, probes: nothing(), observations: nothing() };
    transaction
      .expect(enrolment)
      .replace(row, { ...node, snapshot: { ...observed, ...facts, capabilities, ledger } })
      .put(CONNECTIONS, name, {
        id,
        controller: controllerId,
        agentVersion: hello.version,
        address: hello.address,
        metricsPort: hello.metricsPort,
        openedAt: now,
      })
      // Another controller may hold an older socket of this node.
      .notify("node", name);
    markForRetention(transaction, name);
    return true;
  });
}

export function recordDisconnect(store: Store, name: string, id: string): Promise<void> {
  return store.update(async (transaction) => {
    const row = await store.read(CONNECTIONS, name);
    if (row.value?.id === id) transaction.replace(row, { ...row.value, closedAt: store.now() });
  });
}
