import type { Page } from "playwright-core";
import { PNG } from "pngjs";
import { oneLine } from "../../core/input/excerpts.ts";
import { messageOf } from "../../core/input/refusal.ts";
import type { Redact } from "../../core/input/secrets.ts";
import { SECOND } from "../../core/time/duration.ts";
import { waitUntil } from "../../local/wait-until.ts";
import type { CheckOf } from "../manifest/manifest.ts";
import type { Testbox } from "../running/testbox.ts";
import type { LazyBrowser } from "./browser.ts";
import { type Detail, failed, type Observation } from "./observation.ts";
import { findPageFault, formatPixelShare, type Rendering, shareOfOtherColours } from "./rendering.ts";

const VIEWPORT = { width: 1280, height: 720 };
const TEXT_CHARACTERS = 1_000_000;
const MAX_ERRORS = 10;
/** For a page whose script never yields, beyond the check's own time. */
const STUCK_AFTER_MS = 30 * SECOND;

const READ_PAGE = `({
  text: (document.body?.innerText ?? "").slice(0, ${TEXT_CHARACTERS}),
  fields: [...document.querySelectorAll("input, textarea")].map((field) => field.value).join("\\n").slice(0, ${TEXT_CHARACTERS}),
  hasPictures: document.querySelector("img, svg, canvas, video, iframe") !== null,
})`;

interface PageParts {
  browser: LazyBrowser;
  redact: Redact;
  signal: AbortSignal;
}

export async function checkPage(
  check: CheckOf<"page">,
  testbox: Testbox,
  parts: PageParts,
): Promise<Observation> {
  const { action, expect, timeoutMs } = check;
  const context = await (await parts.browser.get()).newContext({
    viewport: VIEWPORT,
    acceptDownloads: false,
  });
  const timer = setTimeout(() => context.close().catch(() => {}), timeoutMs + STUCK_AFTER_MS);
  const errors: string[] = [];
  const errorDetails = (): Detail[] =>
    errors.length > 0 ? [{ title: "Script errors", text: errors.join("\n") }] : [];
  try {
    const page = await context.newPage();
    page.on("pageerror", ({ message }) => {
      if (errors.length < MAX_ERRORS) errors.push(message);
    });
    const response = await page.goto(`${testbox.aliases[action.service]}${action.path}`, {
      timeout: STUCK_AFTER_MS,
    });
    const status = response?.status() ?? 200;
    const isSettled = (seen: Rendering): boolean =>
      status >= 400 || findPageFault(seen, expect.text) === null;
    const rendering = await waitUntil(() => readRendering(page), isSettled, {
      timeoutMs,
      signal: parts.signal,
    });

    const fault = findPageFault(rendering, expect.text);
    const pixels = `${formatPixelShare(rendering.otherColours)} of its pixels differ from the commonest colour`;
    const answered = `It answered ${status} with the title "${await page.title()}"`;
    const problem = status >= 400 ? "which is an error" : fault && `but ${fault}`;
    const visible = `${rendering.text}\n${rendering.fields}`;
    const showsSecret = parts.redact(visible) !== visible;
    const withheld = showsSecret ? " The screenshot is withheld, since the page shows a secret." : "";
    return {
      outcome: problem ? "failed" : "passed",
      seen: `${answered}${problem ? `, ${problem}` : ""}. ${pixels}.${withheld}`,
      details: [{ title: "Rendered text", text: rendering.text || "(none)" }, ...errorDetails()],
      screenshot: showsSecret ? undefined : rendering.screenshot.toString("base64"),
    };
  } catch (error) {
    parts.signal.throwIfAborted();
    return failed(
      `The page did not load: ${oneLine(messageOf(error).split("\n")[0] ?? "")}`,
      ...errorDetails(),
    );
  } finally {
    clearTimeout(timer);
    await context.close();
  }
}

async function readRendering(page: Page): Promise<Rendering> {
  // A page that sends the browser on to another cannot be read until that has loaded.
  const read = (): Promise<Omit<Rendering, "screenshot" | "otherColours">> => page.evaluate(READ_PAGE);
  const content = await read().catch(() => page.waitForLoadState().then(read));
  const screenshot = await page.screenshot();
  return { ...content, screenshot, otherColours: shareOfOtherColours(PNG.sync.read(screenshot).data) };
}
