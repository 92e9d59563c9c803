import type { Locator, Page } from "playwright-core";
import { escapePattern } from "../../core/text/escape-pattern.ts";
import { SECOND } from "../../core/time/duration.ts";
import { waitUntil } from "../../local/wait-until.ts";
import type { PageStep } from "../manifest/fields.ts";
import { fillText } from "../manifest/template.ts";

/** A page's controls often show before the scripts that give them life have loaded. */
const SCRIPTS_MS = 5 * SECOND;

export function describeStep(step: PageStep): string {
  const [action, target] = Object.entries(step)[0] ?? [];
  return `${action} ${JSON.stringify(target)}`;
}

interface StepLimits {
  timeoutMs: number;
  signal: AbortSignal;
}

/** Takes the steps in order, and says why one could not be taken, if so. */
export async function takeSteps(
  page: Page,
  steps: PageStep[],
  kept: Map<string, unknown>,
  limits: StepLimits,
): Promise<string | null> {
  for (const [index, step] of steps.entries()) {
    if (index === 0) await page.waitForLoadState("networkidle", { timeout: SCRIPTS_MS }).catch(() => {});
    const fault = await takeStep(page, step, kept, limits);
    if (fault) return `step ${index + 1}, ${describeStep(step)}, ${fault}`;
  }
  return null;
}

async function takeStep(
  page: Page,
  step: PageStep,
  kept: Map<string, unknown>,
  limits: StepLimits,
): Promise<string | null> {
  if ("press" in step)
    return page.keyboard.press(step.press).then(
      () => null,
      () => "names no key",
    );
  const found = await waitUntil(
    () => findTarget(page, step),
    (one) => one !== null,
    limits,
  );
  if (!found) return "found nothing on the page";
  if ("see" in step) return null;
  if (found.count > 1) return `could mean ${found.count} things on the page`;
  const options = { timeout: limits.timeoutMs };
  const acting =
    "fill" in step ? found.target.fill(fillText(step.with, kept), options) : found.target.click(options);
  return acting.then(
    () => null,
    () => "found it disabled, covered or of another kind",
  );
}

/** What a person would take the words to mean: a whole name before a part of one, and a control before a plain text. */
async function findTarget(
  page: Page,
  step: Exclude<PageStep, { press: string }>,
): Promise<{ target: Locator; count: number } | null> {
  const candidates = [true, false].flatMap((exact) => {
    if ("see" in step) return [page.getByText(exact ? step.see : asWholeWords(step.see), { exact })];
    if ("fill" in step) {
      const field = page.locator("input, textarea, [contenteditable]");
      return [page.getByLabel(step.fill, { exact }).and(field), page.getByPlaceholder(step.fill, { exact })];
    }
    const name = step.click;
    const controls = (["button", "link"] as const).map((role) => page.getByRole(role, { name, exact }));
    return [...controls, page.getByLabel(name, { exact }), page.getByText(name, { exact })];
  });
  for (const candidate of candidates) {
    const target = candidate.filter({ visible: true });
    // A page that is being replaced has nothing to find yet.
    const count = await target.count().catch(() => 0);
    if (count > 0) return { target, count };
  }
  return null;
}

/** So that "Saved" is not seen in "Unsaved". Scripts that have no spaces between words are matched anywhere. */
function asWholeWords(text: string): RegExp {
  const escaped = escapePattern(text).replace(/\s+/g, "\\s+");
  const start = /^\w/.test(text) ? "\\b" : "";
  const end = /\w$/.test(text) ? "\\b" : "";
  return new RegExp(start + escaped + end);
}
