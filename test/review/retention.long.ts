import { afterAll, beforeAll, expect, test } from "vitest";
import { collectRollouts } from "../../services/controller/retention/rollouts.ts";
import { DAY } from "../../shared/protocol/duration.ts";
import { sha256 } from "../../shared/protocol/hash.ts";
import { POLICY_FILES } from "../../shared/store/content.ts";
import { PUSH_USAGE, REVISION_HISTORIES } from "../../shared/store/records/revision-histories.ts";
import { REVISIONS } from "../../shared/store/records/revisions.ts";
import { ROLLOUTS } from "../../shared/store/records/rollouts.ts";
import { createToken } from "../security/support.ts";
import { Fleet } from "../support/fleet.ts";
import { until } from "../support/until.ts";

let fleet: Fleet;
beforeAll(async () => {
  fleet = await Fleet.start({ agents: ["a"], controllerArgs: ["--collect-every", "50ms"] });
});
afterAll(() => fleet.stop());

const isStored = async (revision: string) => (await fleet.store.get(REVISIONS, revision)) !== undefined;
const deleted = (revision: string) =>
  until("the revision is deleted", async () => !(await isStored(revision)));

test("a revision is kept for 30 days after the last rollout to or from it, though that rollout is not", async () => {
  const { id } = await fleet.api("POST", "/v1/rollouts", { revision: await fleet.push("node default { }") });
  await fleet.api("GET", `/v1/rollouts/${id}?waitMs=60000`);
  const model = { ...(await fleet.store.get(ROLLOUTS, id))!, replaces: undefined };
  const [lastWeek, replacedLastWeek, lastYear] = await Promise.all(
    ["last week", "replaced", "last year"].map((name) =>
      fleet.push(`node default { exec { 'echo ${name}': } }`),
    ),
  );
  await fleet.store.update((transaction) => {
    const finished = (id: string, days: number, revision: string, earlierRevisions: string[] = []) =>
      transaction.put(ROLLOUTS, id, {
        ...model,
        id,
        revision,
        earlierRevisions,
        updatedAt: Date.now() - days * DAY,
      });
    finished("week", 7, lastWeek, [replacedLastWeek]);
    finished("year", 365, replacedLastWeek, [lastYear]);
    for (let index = 0; index < 200; index++) finished(`busy-${index}`, 0, model.revision);
  });
  await collectRollouts(fleet.store, fleet.database.rolloutStore);
  expect(await fleet.store.getMany(ROLLOUTS, ["week", "year"])).toEqual([undefined, undefined]);

  await deleted(lastYear);
  await deleted(await fleet.push("node default { exec { 'echo pushed later': } }"));
  expect(await fleet.store.get(REVISION_HISTORIES, lastYear)).toBeUndefined();
  expect(await isStored(replacedLastWeek)).toBe(true);
  expect((await fleet.mosa(["rollout", "start", "--revision", lastWeek, "--yes"])).code).toBe(0);
});

test("a previewer's push stays for its day, and then goes with its files and its count", async () => {
  const token = await createToken(fleet, { name: "ci", role: "previewer" });
  const files = [{ path: "site.ms", base64: btoa("# proposed") }];
  const { revision } = (await fleet.request("POST", "/v1/revisions", { files }, { token })).body;
  await deleted(await fleet.push("# pushed later"));
  expect(await isStored(revision)).toBe(true);

  const history = (await fleet.store.get(REVISION_HISTORIES, revision))!;
  const usage = Object.entries((await fleet.store.get(PUSH_USAGE, "ci"))!);
  const aDayEarlier = <T extends { expiresAt?: number }>(item: T) => ({
    ...item,
    expiresAt: item.expiresAt! - DAY,
  });
  await fleet.store.update((transaction) =>
    transaction
      .put(REVISION_HISTORIES, revision, aDayEarlier(history))
      .put(PUSH_USAGE, "ci", Object.fromEntries(usage.map(([hash, item]) => [hash, aDayEarlier(item)]))),
  );
  await deleted(revision);
  expect(await fleet.database.content.get(POLICY_FILES, sha256("# proposed"))).toBeUndefined();
  await until("its count is deleted", async () => (await fleet.store.get(PUSH_USAGE, "ci")) === undefined);
});
