import type { Configuration } from "../../../shared/protocol/configuration.ts";
import { liveConfigurations, type LiveView } from "../../../shared/store/live-view.ts";
import type { Store } from "../../../shared/store/store.ts";
import { type Caller, reaches } from "../access/caller.ts";

/** Every node's configuration, kept in memory so that a page of a list does not read the whole fleet. */
export class NodeDirectory {
  readonly #configurations: LiveView<Configuration>;

  constructor(store: Store) {
    this.#configurations = liveConfigurations(store);
  }

  /** Sorted by name. */
  async visibleTo(caller: Caller): Promise<Configuration[]> {
    return (await this.#configurations.current()).filter((node) => reaches(caller, node.chef_environment));
  }
}
