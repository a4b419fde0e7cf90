import type { JsonObject } from "../json.ts";

/** What a call of `nodes()` asks. The selector always names an environment. */
export interface PeerQuery {
  readonly selector: string;
  /** Dotted paths, such as `network.ip`. */
  readonly facts: readonly string[];
}

/** Another node. `facts` holds only the paths asked for, nested as they are in `$facts`. */
export type Peer = { readonly name: string; readonly tags: readonly string[]; readonly facts: JsonObject };

/** Answers by `peerQueryKey`, each sorted by name. */
export type PeerAnswers = Readonly<Record<string, readonly Peer[]>>;

export function peerQueryKey(query: PeerQuery): string {
  return JSON.stringify([query.selector, query.facts]);
}
