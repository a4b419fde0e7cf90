import { mapConcurrently } from "../../shared/support/concurrency.ts";
import type { Api } from "./api.ts";
import type { Contents } from "./history.ts";

/** Replays are slow, so of a long history only the oldest and the newest runs are tried. */
const REPLAYS_AT_EACH_END = 50;

/** So many of a secret's versions are kept whether or not a revision pins them. */
const RECENT_VERSIONS = 10;

/** Reads what an idle server holds, and tries everything that its records refer to. */
export async function readContents(api: Api): Promise<Contents> {
  const [runs, rollouts, nodes, schedules, secrets] = await Promise.all(
    ["runs", "rollouts", "nodes", "schedules", "secrets"].map((name) => api.list(`/v1/${name}`)),
  );
  const replayable = runs!
    .filter(({ kind, state }) => kind !== "command" && ["changed", "unchanged"].includes(state))
    .filter((_, at, all) => at < REPLAYS_AT_EACH_END || at >= all.length - REPLAYS_AT_EACH_END);
  const revisions = new Set([...nodes!, ...rollouts!].flatMap(({ revision }) => revision ?? []));
  const secretVersion = secrets![0]?.version ?? 0;
  const attempts = [
    ...replayable.map(
      ({ id }) =>
        () =>
          replay(api, id),
    ),
    ...nodes!.flatMap(({ lastRun }) => (lastRun ? [() => api.get(`/v1/runs/${lastRun.id}`)] : [])),
    ...[...revisions].map((revision) => () => preview(api, revision)),
    () => decryptSecrets(api, secretVersion),
  ];
  const broken: string[] = [];
  await mapConcurrently(attempts, 8, (attempt) =>
    attempt().catch((error: Error) => broken.push(error.message)),
  );
  return {
    runs: runs!,
    rollouts: rollouts!,
    nodes: nodes!,
    schedules: schedules!.map(({ name }) => name),
    secretVersion,
    broken,
  };
}

/** No route reads a revision, and a preview would make it used. A rollout over no node is refused either way. */
export async function isStored(api: Api, revision: string) {
  const refusal = await api.post("/v1/rollouts", { revision, select: "name=none" }).catch((error) => error);
  if (refusal.status !== 400) throw refusal;
  return !refusal.message.includes("is not stored");
}

async function replay(api: Api, id: string) {
  try {
    const { same } = await api.post(`/v1/runs/${id}/replay`);
    if (!same) throw new Error(`run ${id} replays to another plan`);
  } catch (error) {
    // Retention may have deleted the whole run since it was listed.
    if (await api.find(`/v1/runs/${id}`)) throw error;
  }
}

/** A preview reads the revision's files and secrets, and each node's snapshot. */
async function preview(api: Api, revision: string) {
  const { id } = await api.post("/v1/previews", { revision });
  const { state, reason } = await api.get(`/v1/previews/${id}?waitMs=60000`);
  if (state !== "done") throw new Error(`the preview of revision ${revision} is ${state}: ${reason}`);
  const failed = (await api.list(`/v1/previews/${id}/nodes`)).find(({ outcome }) => outcome === "error");
  if (failed) throw new Error(`revision ${revision} has an error on ${failed.name}`);
}

/** No route gives a value back, but a new key has every version decrypted. */
async function decryptSecrets(api: Api, version: number) {
  const { unreadable, values } = await api.post("/v1/secrets/rotate-key", {});
  if (unreadable.length > 0) throw new Error(`no key opens the secrets ${unreadable.join(", ")}`);
  if (values < Math.min(version, RECENT_VERSIONS)) throw new Error(`the secret has only ${values} values`);
}
