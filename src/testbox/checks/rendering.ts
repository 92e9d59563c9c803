import { oneLine } from "../../core/input/excerpts.ts";

/** Less than one short word covers, in a viewport of a million pixels. */
const LEAST_WITH_TEXT = 0.00002;
/** More than a spinner or a logo covers. */
const LEAST_WITHOUT_TEXT = 0.01;

/** What a browser shows of a page. */
export interface Rendering {
  text: string;
  /** The values of its form fields, which are no part of its text. */
  fields: string;
  hasPictures: boolean;
  screenshot: Buffer;
  /** The share of pixels that differ from the commonest colour. */
  otherColours: number;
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

/** Text can be there and not be visible, and a background can have colours and no content. So both are read. */
export function findPageFault(
  { text, hasPictures, otherColours }: Pick<Rendering, "text" | "hasPictures" | "otherColours">,
  expectedText: string | undefined,
): string | null {
  const showsContent = text.trim()
    ? otherColours >= LEAST_WITH_TEXT
    : hasPictures && otherColours >= LEAST_WITHOUT_TEXT;
  if (!showsContent) return "the page is blank";
  if (expectedText !== undefined && !oneLine(text).includes(oneLine(expectedText)))
    return "it does not show the text";
  return null;
}

export function formatPixelShare(share: number): string {
  return `${Number((100 * share).toPrecision(2))}%`;
}
