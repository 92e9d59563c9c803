import type { BrowserContext } from "playwright-core";
import { messageOf } from "../../core/refusal.ts";
import { oneLine } from "../../core/text/excerpts.ts";
import type { Redact } from "../../core/text/secrets.ts";
import { SECOND } from "../../core/time/duration.ts";
import { waitUntil } from "../../local/wait-until.ts";
import type { CheckOf } from "../manifest/manifest.ts";
import { fillText } from "../manifest/template.ts";
import { urlOf } from "../running/aliases.ts";
import type { Testbox } from "../running/testbox.ts";
import type { LazyBrowser } from "./browser.ts";
import { type Detail, failed, type Observation } from "./observation.ts";
import { giveCookies, takeCookies } from "./page-cookies.ts";
import { takeSteps } from "./page-steps.ts";
import { readPage } from "./read-page.ts";
import { findPageFault, formatPixelShare, type Rendering } from "./rendering.ts";
import { type Sending, withBaggage } from "./through.ts";

const VIEWPORT = { width: 1280, height: 720 };
const MAX_ERRORS = 10;
/** A development server builds a page when it is first asked for, so loading has this long at least. */
const LEAST_LOAD_MS = 30 * SECOND;
/** For a page whose script never yields, beyond the check's own time. */
const STUCK_AFTER_MS = 30 * SECOND;

interface PageParts extends Sending {
  browser: LazyBrowser;
  redact: Redact;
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
  const { session, runtime } = testbox;
  const url = urlOf(runtime.aliases, action.service, fillText(action.path, session.kept, encodeURIComponent));
  const loadMs = Math.max(timeoutMs, LEAST_LOAD_MS);
  const limitMs = loadMs + (action.steps.length + 1) * timeoutMs + STUCK_AFTER_MS;
  const timer = setTimeout(() => context.close().catch(() => {}), limitMs);
  const errors: string[] = [];
  const errorDetails = (): Detail[] =>
    errors.length > 0 ? [{ title: "Script errors", text: errors.join("\n") }] : [];
  try {
    await giveCookies(session, context, url);
    if (parts.baggage) await sendBaggage(context, Object.values(runtime.aliases), parts.baggage);
    const page = await context.newPage();
    page.on("pageerror", ({ message }) => {
      if (errors.length < MAX_ERRORS) errors.push(message);
    });
    const response = await page.goto(url, { timeout: loadMs });
    const status = response?.status() ?? 200;
    const limits = { timeoutMs, signal: parts.signal };
    const stepFault = status < 400 ? await takeSteps(page, action.steps, session.kept, limits) : null;
    const isSettled = (seen: Rendering): boolean =>
      status >= 400 || stepFault !== null || findPageFault(seen, expect.text) === null;
    const rendering = await waitUntil(() => readPage(page), isSettled, limits);
    await takeCookies(session, page, url);

    const fault = stepFault ?? findPageFault(rendering, expect.text);
    const pixels = `${formatPixelShare(rendering.otherColours)} of its pixels differ from the commonest colour`;
    const answered = `It answered ${status} with the title "${await page.title()}"`;
    const problem = status >= 400 ? "which is an error" : fault && `but ${fault}`;
    const showsSecret = parts.redact(rendering.text) !== rendering.text;
    const withheld = showsSecret ? " The screenshot is withheld, since the page shows a secret." : "";
    return {
      outcome: problem ? "failed" : "passed",
      seen: `${answered}${problem ? `, ${problem}` : ""}. ${pixels}.${withheld}`,
      details: [{ title: "Rendered text", text: rendering.text || "(none)" }, ...errorDetails()],
      screenshot: showsSecret ? undefined : rendering.screenshot.toString("base64"),
    };
  } catch (error) {
    parts.signal.throwIfAborted();
    const seen = `The page did not load: ${oneLine(messageOf(error).split("\n")[0] ?? "")}`;
    return {
      ...failed(seen, ...errorDetails()),
      isTimedOut: error instanceof Error && error.name === "TimeoutError",
    };
  } finally {
    clearTimeout(timer);
    await context.close();
  }
}

/** Only to the manifest's addresses, since a page also loads things from strangers. */
async function sendBaggage(context: BrowserContext, addresses: string[], baggage: string): Promise<void> {
  const origins = addresses
    .filter((address) => URL.canParse(address))
    .map((address) => new URL(address).origin);
  await context.route(
    (url) => origins.includes(url.origin),
    (route) => route.continue({ headers: withBaggage(route.request().headers(), baggage) }),
  );
}
