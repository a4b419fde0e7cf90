import { blankConfiguration } from "../../shared/protocol/nodes/configuration.ts";
import { CONFIGURATIONS, NODES } from "../../shared/store/records/nodes.ts";
import { putPart } from "../../shared/store/records/parts.ts";
import { putFacts } from "../../shared/store/records/snapshots.ts";
import type { Database } from "../../shared/store/database.ts";

/** Nodes of an environment that once sent their facts, and have no agent now. */
export function storeNodes({ store, content }: Database, environment: string, count: number) {
  return store.update((transaction) => {
    for (let index = 0; index < count; index++) {
      const name = `${environment}-${index}`;
      const facts = putFacts(
        content,
        transaction,
        name,
        { facts: { index, classes: [] }, owed: [] },
        undefined,
      );
      const nothing = putPart(content, transaction, name, []);
      const snapshot = { ...facts, takenAt: store.now(), probes: nothing, observations: nothing };
      transaction
        .put(CONFIGURATIONS, name, { ...blankConfiguration(name), chef_environment: environment })
        .put(NODES, name, { queue: [], snapshot });
    }
  });
}
