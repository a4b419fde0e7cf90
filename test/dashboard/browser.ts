import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { findProgram } from "../support/programs.ts";

export const CHROMIUM = findProgram("chromium", "chromium-browser", "google-chrome");

export function launchBrowser() {
  if (CHROMIUM === undefined) throw new Error("There is no Chromium on PATH.");
  return chromium.launch({ executablePath: CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });
}

export interface VisitOptions extends BrowserContextOptions {
  /** What the browser itself logs of a request that the test makes fail. */
  expectedErrors?: RegExp;
}

/** A page in a new profile. The test fails if it logs a warning or an error, or asks anything of another origin. */
export async function visit(
  browser: Browser,
  url: string,
  { expectedErrors, ...options }: VisitOptions = {},
) {
  const context = await browser.newContext({ reducedMotion: "reduce", ...options });
  context.setDefaultTimeout(45_000);
  const problems: string[] = [];
  context.on("console", (message) => {
    if (["error", "warning"].includes(message.type()) && !expectedErrors?.test(message.text()))
      problems.push(message.text());
  });
  context.on("weberror", (error) => problems.push(String(error.error())));
  context.on("request", (request) => {
    if (new URL(request.url()).origin !== new URL(url).origin) problems.push(`Asked for ${request.url()}`);
  });
  onTestFinished(async () => {
    await context.close();
    expect(problems).toEqual([]);
  });
  const page = await context.newPage();
  await page.goto(url);
  return page;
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
