/** A text that is written only as far as it is read: a string, or a sequence of drafts that are made on demand. */
export type TextDraft = string | { length: number; at(index: number): TextDraft | undefined };

/** Like `items.map(draftOf).join(separator)`, but an item that is never read costs nothing. */
export function joined<Item>(
  items: Item[],
  separator: string,
  draftOf: (item: Item) => TextDraft,
): TextDraft {
  return {
    length: items.length,
    at: (index) => [index > 0 ? separator : "", draftOf(items[index] as Item)],
  };
}

/** The text's first or last characters, up to `length` of them. */
export function excerpt(draft: TextDraft, side: "start" | "end", length: number): string {
  const isFromStart = side === "start";
  const chunks: string[] = [];
  let room = length;
  const write = (part: TextDraft): void => {
    if (typeof part === "string") {
      const chunk = isFromStart ? part.slice(0, room) : part.slice(-room);
      chunks.push(chunk);
      room -= chunk.length;
      return;
    }
    for (let done = 0; done < part.length && room > 0; done++)
      write(part.at(isFromStart ? done : part.length - 1 - done) ?? "");
  };
  write(draft);
  return (isFromStart ? chunks : chunks.reverse()).join("");
}
