import { execSync } from "node:child_process";
import AxeBuilder from "@axe-core/playwright";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";

export const SIZES = {
  desktop: { viewport: { width: 1200, height: 900 }, colorScheme: "light" },
  phone: { viewport: { width: 375, height: 740 }, colorScheme: "dark" },
};

/** Chromium from PATH or `SCOREGATE_TEST_CHROMIUM`. `open` gives a page that must raise no error and call no other host. */
export function useBrowser() {
  let browser = null;
  beforeAll(async () => {
    const executablePath =
      process.env.SCOREGATE_TEST_CHROMIUM ?? execSync("command -v chromium").toString().trim();
    browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  });
  afterAll(() => browser?.close());

  return async (url, { otherOrigin, ...options } = {}) => {
    const context = await browser.newContext({ ...SIZES.desktop, ...options });
    const page = await context.newPage();
    const faults = [];
    const origins = [new URL(url).origin, otherOrigin];
    page.on("pageerror", ({ message }) => faults.push(message));
    page.on("dialog", () => faults.push("a script ran"));
    page.on(
      "console",
      (message) => message.text().includes("Content Security Policy") && faults.push(message.text()),
    );
    page.on(
      "request",
      (request) => !origins.includes(new URL(request.url()).origin) && faults.push(request.url()),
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

export const heading = (page, text) => page.getByRole("heading", { level: 1, name: text }).waitFor();
export const alert = (page, text) => page.getByRole("alert").filter({ hasText: text });
export const table = (page, label) => page.getByRole("region", { name: `${label} table` });

/** The texts that a reader would have to scroll sideways for, or that are cut short. */
export function textsOutOfSight(page) {
  return page.evaluate(() =>
    [...document.querySelectorAll("main :is(td, dd, p, pre, h1, h2, a, button), header a")]
      .filter((element) => {
        const isCut = element.clientWidth > 0 && element.scrollWidth > element.clientWidth + 1;
        return isCut || element.getBoundingClientRect().right > innerWidth;
      })
      .map(({ textContent }) => textContent.slice(0, 60)),
  );
}

/** Opens an action's dialog, and returns what it says and the way to confirm it. */
export async function ask(page, name, note) {
  await page.getByRole("button", { name: new RegExp(`^${name}`) }).click();
  const dialog = page.getByRole("dialog");
  if (note) await dialog.getByLabel("Note").fill(note);
  return { text: await dialog.innerText(), confirm: () => dialog.locator("[type=submit]").click() };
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
