import type { History } from "../history.ts";

export function* acknowledgedEditsAreKept({ acknowledgedTags, secretVersion, contents }: History) {
  const tags = new Set(contents.nodes.flatMap(({ name, tags: own }) => own.map((tag) => `${name} ${tag}`)));
  for (const { node, tag } of acknowledgedTags)
    if (!tags.has(`${node} ${tag}`)) yield `${node} lost the tag ${tag}`;
  if (contents.secretVersion < secretVersion) yield `version ${secretVersion} of the secret is lost`;
}

export function* theSecretStaysSecret({ leaks }: History) {
  for (const place of leaks) yield `the secret's value is in ${place}`;
}

/** Two processes would corrupt the one file, and a new token would mean that the server found its Redis empty. */
export function* onePrivateRedisKeepsTheData({ privateRedis }: Pick<History, "privateRedis">) {
  if (!privateRedis) return;
  const { processes, leftBehind, adminTokens } = privateRedis;
  for (const pids of processes)
    if (pids.length > 1) yield `the private Redis ran twice at once: ${pids.join(", ")}`;
  for (const pid of leftBehind) yield `the private Redis, process ${pid}, outlived its server`;
  if (adminTokens.length > 1) yield "the server replaced its admin token";
}
