import type { Page } from "playwright-core";
import { PNG } from "pngjs";
import { type Rendering, shareOfChangedPixels, shareOfOtherColours } from "./rendering.ts";

const TEXT_CHARACTERS = 1_000_000;

/** It runs in the browser. innerText would have text that is transparent, and lack that of shadow roots. */
const READ_FRAME = `(() => {
  const found = { text: "", hasPictures: false };
  const visit = (node, isVisible) => {
    if (found.text.length > ${TEXT_CHARACTERS}) return;
    if (node.nodeType === Node.TEXT_NODE && isVisible) found.text += node.data.replace(/\\s+/g, " ");
    if (node.nodeType !== Node.ELEMENT_NODE) return;
    const { display, visibility } = getComputedStyle(node);
    if (display !== "contents" && !node.checkVisibility({ opacityProperty: true })) return;
    if (node.matches("img, svg, canvas, video")) found.hasPictures = true;
    if (node.matches("input:not([type=password], [type=checkbox], [type=radio]), textarea")) found.text += " " + node.value + " ";
    const isInline = display.startsWith("inline") || display === "contents";
    const gap = isInline && !node.matches("br") ? "" : "\\n";
    found.text += gap;
    const children = node.shadowRoot?.childNodes ?? node.assignedNodes?.({ flatten: true }) ?? node.childNodes;
    for (const child of children) visit(child, visibility === "visible");
    found.text += gap;
  };
  visit(document.documentElement, true);
  return found;
})()`;

const WITHOUT_TEXT =
  "* { -webkit-text-fill-color: transparent !important } text { fill: transparent !important }";

type FrameContent = Pick<Rendering, "text" | "hasPictures">;

export async function readPage(page: Page): Promise<Rendering> {
  // A frame that is being replaced has nothing to show yet.
  const empty: FrameContent = { text: "", hasPictures: false };
  const frames = await Promise.all(
    page.frames().map((frame) => frame.evaluate<FrameContent>(READ_FRAME).catch(() => empty)),
  );
  const screenshot = await page.screenshot({ animations: "disabled" });
  const pixels = PNG.sync.read(screenshot).data;
  const withoutText = PNG.sync.read(
    await page.screenshot({ animations: "disabled", style: WITHOUT_TEXT }),
  ).data;
  const lines = frames.flatMap(({ text }) => text.split("\n")).map((line) => line.trim());
  return {
    text: lines.filter(Boolean).join("\n"),
    hasPictures: frames.some(({ hasPictures }) => hasPictures),
    screenshot,
    otherColours: shareOfOtherColours(pixels),
    textPixels: shareOfChangedPixels(pixels, withoutText),
  };
}
