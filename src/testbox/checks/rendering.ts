import { oneLine } from "../../core/text/excerpts.ts";

/** Less than one short word covers, in a viewport of a million pixels. */
const LEAST_WITH_TEXT = 0.00002;
/** More than a spinner or a logo covers. */
const LEAST_WITHOUT_TEXT = 0.01;

/** What a browser shows of a page. */
export interface Rendering {
  text: string;
  hasPictures: boolean;
  screenshot: Buffer;
  /** The share of pixels that differ from the commonest colour. */
  otherColours: number;
  /** The share of pixels that change when its text is made transparent. */
  textPixels: number;
}

export function shareOfOtherColours(rgba: Buffer): number {
  const counts = new Map<number, number>();
  let commonest = 0;
  for (let offset = 0; offset < rgba.length; offset += 4) {
    const colour = rgba.readInt32LE(offset);
    const count = (counts.get(colour) ?? 0) + 1;
    counts.set(colour, count);
    commonest = Math.max(commonest, count);
  }
  return 1 - commonest / (rgba.length / 4);
}

export function shareOfChangedPixels(one: Buffer, other: Buffer): number {
  let changed = 0;
  for (let offset = 0; offset < one.length; offset += 4) {
    if (one.readInt32LE(offset) !== other.readInt32LE(offset)) changed++;
  }
  return changed / (one.length / 4);
}

/** Text can be there and not be visible, and a background can have colours and no content. */
export function findPageFault(
  rendering: Omit<Rendering, "screenshot">,
  expectedText: string | undefined,
): string | null {
  const { text, hasPictures, otherColours, textPixels } = rendering;
  const showsText = text !== "" && textPixels >= LEAST_WITH_TEXT;
  const showsContent = showsText || (hasPictures && otherColours >= LEAST_WITHOUT_TEXT);
  if (!showsContent) return "the page is blank";
  if (expectedText !== undefined && !oneLine(text).includes(oneLine(expectedText)))
    return "it does not show the text";
  return null;
}

export function formatPixelShare(share: number): string {
  return `${Number((100 * share).toPrecision(2))}%`;
}
