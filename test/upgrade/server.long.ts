import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { Deployment } from "./deployment.ts";
import { RELEASES } from "./releases.ts";
import { KEPT_RUNS, RECORDS } from "./scenarios/records.ts";
import { ROLLOUTS } from "./scenarios/rollouts.ts";
import { NEVER_RETURNING, RUNS } from "./scenarios/runs.ts";
import { IN_PLACE, PATHS, type UpgradePath } from "./scenarios/scenario.ts";
import { upgrade } from "./upgrade.ts";
import { startWebhook, type Webhook } from "./webhook.ts";

const deploymentFor = (path: UpgradePath) =>
  Deployment.create(path === "same data directory" ? "server" : "services");

for (const release of RELEASES) {
  describe.each(PATHS)(`from ${release.name}, %s`, (path) => {
    const scenarios = [...RECORDS, ...ROLLOUTS, ...RUNS].filter(({ paths = PATHS }) => paths.includes(path));
    let server: Deployment;
    let webhook: Webhook;
    let upgraded: Awaited<ReturnType<typeof upgrade>>;

    beforeAll(async () => {
      server = await deploymentFor(path);
      webhook = await startWebhook();
      upgraded = await upgrade(server, release, scenarios, { path, webhook });
    });

    afterAll(async () => {
      await server.stop();
      webhook.close();
    });

    test("the API answers as it did", () => {
      expect(upgraded.after).toMatchObject(upgraded.before);
    });

    for (const [index, { title }] of scenarios.entries()) {
      test.concurrent(title, () => upgraded.prepared[index]!.check());
    }

    test("every run that the release evaluated replays to the same plan or errors", async () => {
      const outcomes = new Set();
      for (const { id, node } of upgraded.evaluated) {
        const { status, body: replay } = await server.request("POST", `/v1/runs/${id}/replay`);
        // Retention may have deleted it, but only on a node that has its full number of newer runs.
        if (status === 404 && (await server.list(`/v1/runs?node=${node}`)).length >= KEPT_RUNS) continue;
        expect(replay).toMatchObject({ same: true, differences: [] });
        outcomes.add(replay.outcome);
      }
      expect(outcomes).toEqual(new Set(["planned", "rejected"]));
    });

    test("the server has logged no error", () => {
      expect(server.errors).toEqual([]);
    });
  });

  test.each(IN_PLACE)(`from ${release.name}, %s: ${NEVER_RETURNING.title}`, async (path) => {
    const server = await deploymentFor(path);
    const webhook = await startWebhook();
    onTestFinished(async () => {
      await server.stop();
      webhook.close();
    });
    const { prepared } = await upgrade(server, release, [NEVER_RETURNING], { path, webhook, patience: "2s" });
    await prepared[0]!.check();
    expect(server.errors).toEqual([]);
  });
}
