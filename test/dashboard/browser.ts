import { chromium, type Page } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { findProgram } from "../support/programs.ts";

export const CHROMIUM = findProgram("chromium", "chromium-browser", "google-chrome");

/** One tab, which is much cheaper to reuse than to open for each test. */
export async function launchBrowser() {
  if (CHROMIUM === undefined) throw new Error("There is no Chromium on PATH.");
  const browser = await chromium.launch({
    executablePath: CHROMIUM,
    args: ["--disable-gpu", "--disable-quic"],
  });
  const context = await browser.newContext({ reducedMotion: "reduce" });
  context.setDefaultTimeout(45_000);
  return { page: await context.newPage(), close: () => browser.close() };
}

/**
 * Loads a URL. The test fails if a page logs a warning or an error, or asks anything of another origin.
 * `expected` matches what the browser itself logs of a request that the test makes fail.
 */
export async function visit(page: Page, url: string, expected?: RegExp) {
  const context = page.context();
  const problems: string[] = [];
  context.on("console", (message) => {
    if (["error", "warning"].includes(message.type()) && !expected?.test(message.text()))
      problems.push(message.text());
  });
  context.on("weberror", (error) => problems.push(String(error.error())));
  context.on("request", (request) => {
    if (new URL(request.url()).origin !== new URL(url).origin) problems.push(`Asked for ${request.url()}`);
  });
  onTestFinished(() => {
    for (const event of ["console", "weberror", "request"]) context.removeAllListeners(event);
    expect(problems).toEqual([]);
  });
  await page.goto(url);
}

export function button(page: Page, name: string) {
  return page.getByRole("button", { name, exact: true });
}

export function region(page: Page, name: string) {
  return page.getByRole("region", { name, exact: true });
}

/** Presses a button that asks first, and agrees. */
export async function confirm(page: Page, name: string) {
  await button(page, name).click();
  await page.getByRole("dialog").getByRole("button", { name }).click();
}

/** Waits for the state beside the page's title. */
export function badge(page: Page, state: string) {
  return page.locator(".badge").getByText(state, { exact: true }).waitFor();
}
