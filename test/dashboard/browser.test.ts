import { chmodSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { addStoredNodes } from "../metrics/stored-nodes.ts";
import { Scenario } from "../rollouts/scenario.ts";
import { createToken } from "../security/support.ts";
import { writeTree } from "../support/files.ts";
import { Fleet } from "../support/fleet.ts";
import { describeWith } from "../support/programs.ts";
import { awaiting } from "../support/steps.ts";
import { until } from "../support/until.ts";
import { badge, button, CHROMIUM, confirm, launchBrowser, region, visit } from "./browser.ts";

const MARKUP = "<img src=x onerror=alert(1)><b id=injected>bold</b>";

describeWith("Chromium", CHROMIUM, "the dashboard", () => {
  let fleet: Fleet;
  let browser: Awaited<ReturnType<typeof launchBrowser>>;
  let page: Page;
  let scenario: Scenario;
  let failedRun: string;
  let rolledBack: string;

  const open = (view: string, expected?: RegExp, token = fleet.token) =>
    visit(page, `${fleet.url}/ui/${view}#token=${token}`, expected);

  beforeAll(async () => {
    [fleet, browser] = await Promise.all([Fleet.start(), launchBrowser()]);
    page = browser.page;
    scenario = new Scenario(fleet, "dashboard");
  });

  afterAll(() => Promise.all([browser?.close(), fleet?.stop()]));

  test("signs in, helps with an empty fleet, and shows nodes as they join", async () => {
    await visit(page, fleet.url);
    await page.getByLabel("Token").fill(fleet.token);
    await page.keyboard.press("Enter");
    await page.getByText("No node has joined yet").waitFor();

    const facts = writeTree(join(fleet.directory, "facts"), {
      "motto.json": JSON.stringify({ motto: MARKUP }),
    });
    chmodSync(join(facts, "motto.json"), 0o644);
    await Promise.all([fleet.addAgent("web-1", ["--facts-dir", facts]), fleet.addAgent("web-2")]);
    await scenario.prepare("one");
    await button(page, "2 converged").waitFor();
    await region(page, "Map").getByRole("link", { name: "web-2 converged" }).waitFor();
  });

  test("watches a rollout halt, opens the failing step, and rolls back", async () => {
    await open("");
    const command = `echo '${MARKUP}'; ${awaiting(scenario.path("go"))}; exit 3`;
    const more = `exec { 'migrate':\n    command => "${command}",\n    depends => file["${scenario.directory}/\${node.name}"],\n  }`;
    rolledBack = await scenario.start(scenario.policy("two", more));

    await region(page, "Open rollouts").getByRole("link").click();
    await badge(page, "running");
    await region(page, "Preview").getByText("2 changes").waitFor();
    await region(page, "Waves").getByRole("link", { name: "web-2 pending" }).waitFor();
    await region(page, "Waves").getByRole("link", { name: "web-1 converging" }).click();
    await region(page, "Step").locator(".output").getByText(MARKUP).waitFor();
    await page.goBack();
    await badge(page, "running");

    writeTree(scenario.directory, { go: "" });
    await badge(page, "halted");
    await page.getByRole("alert").getByText(MARKUP).waitFor();
    expect(await page.locator("main > header + *").innerText()).toContain("Step 'migrate' failed");

    await page.getByRole("link", { name: "Open the failing step" }).click();
    const step = region(page, "Step");
    await step.getByRole("heading", { name: "migrate" }).waitFor();
    failedRun = page.url().split("/").at(-1)!;
    expect(await step.locator(".output").innerText()).toBe(`${MARKUP}\n`);
    expect(await step.innerText()).toMatch(
      /failed\s+exit 3\s+[\d.]+m?s[^]*site\.ms:3:3\s+exec \{ 'migrate':/,
    );
    expect(await page.locator("#injected, main img").count()).toBe(0);
    expect(await page.locator(".graph .highlighted").getAttribute("d")).toMatch(/^M/);
    await page.getByRole("group", { name: "Stage 1" }).getByRole("button").click();
    await step.getByText("+two").waitFor();

    await page.getByRole("link", { name: `rollout ${rolledBack}` }).click();
    await confirm(page, "Roll back");
    await badge(page, "rolled back");
    await page.getByRole("note").getByText("exec['migrate']").waitFor();
    await page.getByRole("note").getByText("Step 'migrate' failed").waitFor();
    await page.getByRole("note").getByText(MARKUP).waitFor();
    expect(scenario.versions()).toEqual(["one", "one"]);
  });

  test("pauses, resumes, retries and aborts a rollout", async () => {
    rmSync(scenario.path("go"));
    const health = `${awaiting(scenario.path("go"))}; test -e ${scenario.path("healthy")}`;
    await open(`rollouts/${await scenario.start(scenario.policy("three"), { health, manual: true })}`);
    await button(page, "Pause").click();
    await badge(page, "paused");
    await button(page, "Resume").click();
    await badge(page, "running");
    writeTree(scenario.directory, { go: "" });
    await badge(page, "halted");
    writeTree(scenario.directory, { healthy: "" });
    await confirm(page, "Retry");
    await badge(page, "paused");
    await confirm(page, "Abort");
    await badge(page, "aborted");
    expect(scenario.versions()).toEqual(["three", "one"]);
  });

  test("keeps a node's configuration and runtime apart, and shows a fact as text", async () => {
    await fleet.api("PUT", "/nodes/web-1/configuration", { name: "web-1", normal: { rack: "b4" } });
    await open("nodes/web-1/configuration");
    await region(page, "Attributes").getByText("b4").waitFor();
    expect(await page.getByText("motto").count()).toBe(0);

    await page.getByRole("link", { name: "Runtime" }).click();
    await page.getByRole("searchbox").fill("motto");
    await page.waitForURL(/runtime\?q=motto$/);
    await page.reload();
    expect(await region(page, "Facts").locator("dd").innerText()).toBe(MARKUP);
    expect(await page.locator("#injected, main img").count()).toBe(0);
  });

  test("shows a node's queue and history, cancels a run, and locks the node", async () => {
    await fleet.assign(`node default { exec { "${awaiting(scenario.path("never"))}": } }`, ["web-2"]);
    await open("nodes/web-2");
    await confirm(page, "Run now");
    await badge(page, "applying");
    const second = await fleet.queue("web-2");
    await page.goBack();
    await region(page, "Queue")
      .getByRole("link", { name: /^queued/ })
      .waitFor();
    await fleet.api("POST", `/v1/runs/${second}/cancel`);
    await region(page, "History")
      .getByRole("link", { name: /^cancelled/ })
      .waitFor();
    await region(page, "Queue")
      .getByRole("link", { name: /^applying/ })
      .click();
    await confirm(page, "Cancel run");
    await badge(page, "cancelled");

    await page.goBack();
    await button(page, "Lock").click();
    await page.getByLabel("Reason").fill("A new disk");
    await page.keyboard.press("Enter");
    await badge(page, "locked");
    expect((await fleet.api("GET", "/v1/nodes/web-2")).lock.reason).toBe("A new disk");
  });

  test("takes a link's token out of the address, shares it among tabs, and signs them out together", async () => {
    await open("runs");
    await page.getByRole("heading", { name: "Runs" }).waitFor();
    expect(page.url()).toBe(`${fleet.url}/ui/runs`);
    const other = await page.context().newPage();
    await other.goto(`${fleet.url}/ui/rollouts`);
    await button(other, "Sign out").click();
    await page.getByLabel("Token").waitFor();
    expect(await page.evaluate(() => sessionStorage.length)).toBe(0);
    await other.close();
  });

  test("applies roles, and explains each refusal", async () => {
    const viewer = await createToken(fleet, { role: "viewer", name: "guest" });
    await open("nodes/web-1", /status of 40[134]/, viewer);
    expect(await button(page, "Run now").isDisabled()).toBe(true);
    await fleet.api("DELETE", "/v1/tokens/guest");
    await page.getByRole("alert").getByText(/token/).waitFor();

    const signIn = async (token: string) => {
      await page.getByLabel("Token").fill(token);
      await button(page, "Sign in").click();
    };
    await signIn(await createToken(fleet, { role: "metrics" }));
    await page.getByText("needs the role viewer").waitFor();
    await signIn(await createToken(fleet, { role: "operator", environments: ["elsewhere"] }));
    await page.getByText("Your token does not reach this").waitFor();
    await page.goto(`${fleet.url}/ui/runs/nonsense`);
    await page.getByText("There is no run 'nonsense'.").waitFor();
  });

  test("fits every view on a phone, in the dark", async () => {
    await page.setViewportSize({ width: 360, height: 740 });
    await page.emulateMedia({ colorScheme: "dark" });
    await open("");
    const views = {
      "": ".tile",
      rollouts: ".rollout-rows li + li",
      [`rollouts/${rolledBack}`]: ".group",
      runs: ".tabs",
      [`runs/${failedRun}`]: ".step",
      "nodes/web-1/runtime": ".paths dd",
    };
    for (const [view, last] of Object.entries(views)) {
      await page.evaluate((path) => {
        history.pushState(null, "", path);
        dispatchEvent(new PopStateEvent("popstate"));
      }, `/ui/${view}`);
      await page.locator(last).first().waitFor();
      expect(await page.evaluate(() => document.documentElement.scrollWidth), view).toBeLessThanOrEqual(360);
    }
    const textColour = () => page.evaluate(() => getComputedStyle(document.body).color);
    const inTheDark = await textColour();
    await button(page, "Use the light theme").click();
    expect(await textColour()).not.toBe(inTheDark);
  });

  test("maps, lists and searches 10,000 nodes with a few hundred elements, by keyboard alone", async () => {
    await page.setViewportSize({ width: 1280, height: 720 });
    await addStoredNodes(fleet.store, 10_000);
    await open("");
    await button(page, "104 failing").waitFor();
    expect(await page.locator("*").count()).toBeLessThan(700);
    await page.locator(".node-list").evaluate((list) => list.scrollTo(0, list.scrollHeight));
    await region(page, "Nodes").getByText("web-09995").waitFor();

    const search = async (text: string) => {
      await page.locator("main").focus();
      await page.keyboard.press("/");
      await page.keyboard.insertText(text);
    };
    await search("tag=db,env=staging");
    await page.getByText("250 of 10,002").waitFor();
    await button(page, "3 failing").press("Enter");
    await page.getByText("3 of 10,002").waitFor();
    await search("colour=red");
    await page.getByText("'colour' is no selector key").waitFor();

    await page.getByRole("application", { name: "Environment staging" }).focus();
    await page.keyboard.press("End");
    await page.locator(".tip").getByText("web-09960").waitFor();
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name: "web-09960" }).waitFor();
  });

  test("says when the controller is unreachable, and recovers when it is back", async () => {
    await open("nodes/web-1", /ERR_CONNECTION|ERR_EMPTY_RESPONSE/);
    await region(page, "History").getByRole("link").first().waitFor();
    await fleet.controller.stop("SIGKILL");
    await page.getByText("This view is out of date").first().waitFor();
    expect(await page.getByRole("heading", { name: "web-1" }).isVisible()).toBe(true);
    fleet.controller.start();
    await until(
      "the warning goes",
      async () => (await page.getByText("This view is out of date").count()) === 0,
    );
  });
});
