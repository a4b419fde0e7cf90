import type { FindPeers } from "./resolving.ts";

/** A policy sees no node through `nodes()` that the token which pushed it could not have read. */
export function withinReach(findPeers: FindPeers, environments: readonly string[] | undefined): FindPeers {
  if (environments === undefined) return findPeers;
  return async (query) => {
    const found = environments.map((name) =>
      findPeers({ ...query, selector: `${query.selector},env=${name}` }),
    );
    return (await Promise.all(found)).flat().sort((a, b) => (a.name < b.name ? -1 : 1));
  };
}
