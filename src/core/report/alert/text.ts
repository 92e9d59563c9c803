/** Cuts a text to a service's limit, between characters. */
export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/\p{Cs}$/u, "")}…`;
}

/** A zero-width space keeps `<!channel>`, `<at>` and `@here` from being read as mentions. */
export function defuse(text: string): string {
  return text.replace(/[<@](?=\S)/g, "$&\u200b");
}
