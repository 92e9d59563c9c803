import { execSync } from "node:child_process";
import AxeBuilder from "@axe-core/playwright";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";

/** Chromium from PATH or `SCOREGATE_TEST_CHROMIUM`. `open` gives a page that must raise no error and call no other host. */
export function useBrowser() {
  let browser = null;
  beforeAll(async () => {
    const executablePath =
      process.env.SCOREGATE_TEST_CHROMIUM ?? execSync("command -v chromium").toString().trim();
    browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  });
  afterAll(() => browser?.close());

  return async (url, options) => {
    const context = await browser.newContext({ viewport: { width: 1200, height: 900 }, ...options });
    const page = await context.newPage();
    const faults = [];
    page.on("pageerror", ({ message }) => faults.push(message));
    page.on("dialog", () => faults.push("a script ran"));
    page.on(
      "console",
      (message) => message.text().includes("Content Security Policy") && faults.push(message.text()),
    );
    page.on(
      "request",
      (request) => new URL(request.url()).origin !== new URL(url).origin && faults.push(request.url()),
    );
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });
    page.setDefaultTimeout(15_000);
    await page.goto(url);
    return page;
  };
}

export async function signIn(page, token) {
  await page.getByLabel("Token").fill(token);
  await page.keyboard.press("Enter");
}

export async function seriousViolations(page) {
  const { violations } = await new AxeBuilder({ page }).analyze();
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
}

export async function keepPicture(page, name) {
  const folder = process.env.SCOREGATE_TEST_SCREENSHOTS;
  if (folder) await page.screenshot({ path: `${folder}/${name}.png`, fullPage: true });
}
