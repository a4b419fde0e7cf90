import { appendFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { badge, button, CHROMIUM, confirm, launchBrowser, region, visit } from "../dashboard/browser.ts";
import { file, KEEPS, PrunedSite } from "../fleet/pruned-site.ts";
import { startFleet } from "../support/fleet.ts";
import { describeWith } from "../support/programs.ts";
import { until } from "../support/until.ts";

describeWith("Chromium", CHROMIUM, "the dashboard", () => {
  async function start() {
    const [fleet, { page, close }] = await Promise.all([startFleet(), launchBrowser()]);
    onTestFinished(close);
    const open = (view: string) => visit(page, `${fleet.url}/ui/${view}#token=${fleet.token}`);
    return { fleet, page, open, site: await PrunedSite.start(fleet, "web") };
  }

  test("says of removals what the text and the Markdown say", async () => {
    const { fleet, page, open, site } = await start();
    const declarations = file("kept", "kept", "keep => true") + file("a", "made text") + file("b");
    await site.apply(declarations + file("older"), KEEPS);
    await site.apply(declarations, KEEPS);
    const preview = (...flags: string[]) =>
      site.mosa("preview", fleet.policy(site.files("")), "--env", "web", "--diff", ...flags);
    const printed = [(await preview()).text, (await preview("--format", "markdown")).text];

    const { id } = await site.preview("");
    const rollout = await site.apply("", undefined, { preview: id, allowMassRemoval: true });
    await open(`rollouts/${rollout.id}`);
    await region(page, "Preview").getByText("MASS REMOVAL").waitFor();
    for (const text of [...printed, await region(page, "Preview").innerText()]) {
      for (const words of [
        "3 changes, with 3 removals",
        "-made text",
        "Cannot be restored: it was left behind earlier",
        "it was declared with keep",
        "It changes something that cannot be restored on 1 node: web-1.",
        "MASS REMOVAL: 3 of the 4 things that 1 node has would be taken back: web-1.",
      ])
        expect(text.replaceAll("\\", "")).toContain(words);
    }
  });

  test("takes back what a finished rollback left", async () => {
    const { page, open, site } = await start();
    const { id } = await site.apply(file("a"), KEEPS);
    await site.act(id, "rollback");
    await open(`rollouts/${id}`);
    await confirm(page, "Take back");
    await until("the file is gone", () => site.list().length === 0);
  });

  test("rolls back with prune, lists what stays, and forgets it", async () => {
    const { page, open, site } = await start();
    const { id } = await site.apply(file("a") + file("edited"), KEEPS);
    appendFileSync(site.at("edited"), "by hand\n");
    await open(`rollouts/${id}`);
    await button(page, "Roll back").click();
    await page.getByLabel("Take back what it added").check();
    await page.getByRole("dialog").getByRole("button", { name: "Roll back" }).click();
    await badge(page, "rolled back");
    const note = page.getByRole("note").getByText("somebody else has changed it");
    await note.waitFor();
    expect(site.list()).toEqual(["edited"]);

    await open(`nodes/${site.node}`);
    await note.waitFor();
    await confirm(page, "Forget");
    await note.waitFor({ state: "detached" });
    expect([(await site.status()).leftBehind, site.list()]).toEqual([[], ["edited"]]);
  });
});
