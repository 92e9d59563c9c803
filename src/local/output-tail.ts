/** The end of what a program has printed. What came before is dropped, so that memory stays bounded. */
export interface OutputTail {
  append(text: string): void;
  /** How many characters have been printed in all. */
  length(): number;
  /** What is still kept of the text from this position on. */
  since(position: number): string;
  isCut(): boolean;
}

export function createOutputTail(limit: number): OutputTail {
  let kept = "";
  let dropped = 0;
  return {
    append(text: string): void {
      kept += text;
      // Cutting only at twice the limit keeps a flood from being copied at every write.
      if (kept.length <= 2 * limit) return;
      dropped += kept.length - limit;
      kept = kept.slice(-limit);
    },
    length: () => dropped + kept.length,
    since: (position) => kept.slice(Math.max(0, position - dropped)),
    isCut: () => dropped > 0,
  };
}
